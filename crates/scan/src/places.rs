//! Gives lines, columns and identities to the engine's sites, indexing only the files that hold one.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sluice_finding::{Likeness, LineHash, LineIndex, Location, NormalisedText, PlaceId, PlaceName};
use sluice_flow::Site;
use sluice_ir::{Exit, Function, FunctionId, Module, ModuleId, Span};

use crate::secrets::Masked;
use crate::source::SourceFile;
use crate::unit::Unit;

pub(crate) struct Place {
    pub location: Location,
    pub symbol: Arc<str>,
    pub id: PlaceId,
    pub line_hash: Option<LineHash>,
}

/// `masked` holds each file in which a site lies.
pub(crate) fn describe(
    unit: &Unit,
    mut sites: Vec<Site>,
    masked: &FxHashMap<ModuleId, Masked>,
) -> FxHashMap<Site, Place> {
    sites.par_sort_unstable();
    sites.dedup();
    sites
        .par_chunk_by(|left, right| left.module == right.module)
        .flat_map_iter(|sites| {
            let module = sites[0].module;
            let places =
                describe_in(unit.file(module), &masked[&module], unit.module(module), sites);
            sites.iter().copied().zip(places)
        })
        .collect()
}

fn describe_in(file: &SourceFile, masked: &Masked, module: &Module, sites: &[Site]) -> Vec<Place> {
    let lines = LineIndex::new(&masked.text);
    let text = NormalisedText::new(&masked.text, module.comments.iter().map(|span| span.range()));
    let symbols: Vec<Arc<str>> = (0..module.functions.len())
        .map(|index| module.symbol(FunctionId::new(index)).into())
        .collect();
    let key = |function: usize, span: Span| (&*symbols[function], text.expression(span.range()));

    // An ordinal counts equal expressions in the code, flawed or not. Counting only findings
    // would rename one whenever its twin was fixed, suppressed or below the threshold.
    let mut twins = FxHashMap::<_, Vec<Span>>::default();
    for site in sites {
        twins.entry(key(site.function.index(), site.span)).or_default().push(site.span);
    }
    for (index, function) in module.functions.iter().enumerate() {
        for span in spans(function) {
            if let Some(spans) = twins.get_mut(&key(index, span)) {
                spans.push(span);
            }
        }
    }
    for spans in twins.values_mut() {
        spans.sort_unstable();
        spans.dedup();
    }

    let place = |site: &Site| {
        let (symbol, expression) = key(site.function.index(), site.span);
        let ordinal = twins[&(symbol, expression)].partition_point(|span| *span < site.span);
        let mut location = lines.location(file.report_path.clone(), site.span.range());
        // Only here are the comments known, which do not count.
        location.likeness = Likeness::of(expression);
        Place {
            id: PlaceName { path: file.project_path.as_bytes(), symbol, expression, ordinal }.id(),
            symbol: symbols[site.function.index()].clone(),
            line_hash: masked.line_hash(location.start.line),
            location,
        }
    };
    sites.iter().map(place).collect()
}

/// Every span of a function that can be a site.
fn spans(function: &Function) -> impl Iterator<Item = Span> {
    let returns = function.blocks.iter().filter_map(|block| match block.exit {
        Exit::Return(_, span) => Some(span),
        _ => None,
    });
    let parameters = function.parameters.iter().map(|parameter| parameter.span);
    function
        .instructions
        .iter()
        .map(|instruction| instruction.span)
        .chain(returns)
        .chain(parameters)
}
