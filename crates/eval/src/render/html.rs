//! One page that needs no other file, no script and no network.

use maud::{Markup, html};
use sluice_report::html::page::Page;
use sluice_report::printable;

use super::{Block, Cell, Document, Table};

const STYLE: &str = include_str!("style.css");
const MOST_UNFOLDED: usize = 10;

impl Document {
    pub fn to_html(&self) -> String {
        let page = Page { title: &self.title, style: STYLE, ..Page::default() };
        page.render(html! { h1 { (self.title) } @for one in &self.blocks { (block(one)) } })
    }
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Heading(2, text) => h2 { (printable(text)) },
            Block::Heading(3, text) => h3 { (printable(text)) },
            Block::Heading(_, text) => h4 { (printable(text)) },
            Block::Text(text) => p { (printable(text)) },
            Block::Table(rows) => (table(rows)),
            Block::List { title, items } => details open[items.len() <= MOST_UNFOLDED] {
                summary { (printable(title)) }
                ul { @for item in items { li { (printable(item)) } } }
            },
            Block::Plots(plots) => div.plots { @for plot in plots { (plot.draw()) } },
        }
    }
}

fn table(table: &Table) -> Markup {
    let numeric: Vec<_> = (0..table.columns.len()).map(|column| table.is_numeric(column)).collect();
    html! {
        div.scroll { table {
            thead { tr {
                @for (name, is_numeric) in table.columns.iter().zip(&numeric) {
                    th.number[*is_numeric] scope="col" { (printable(name)) }
                }
            } }
            tbody { @for row in &table.rows { tr {
                @for (cell, is_numeric) in row.iter().zip(&numeric) {
                    @let (figure, interval) = cell.parts();
                    td.number[*is_numeric].absent[matches!(cell, Cell::NotMeasured)] {
                        (printable(&figure))
                        @if let Some(interval) = interval { " " small { (interval) } }
                    }
                }
            } } }
        } }
    }
}
