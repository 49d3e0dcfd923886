//! What a script prints, and the markup that each printed value lands in.

use sluice_ir::{Op, Operand, Span};

use super::Lowerer;
use super::literals::{Piece, pieces};
use super::syntax::Node;

/// Where the text printed so far has got to, reading the source from top to bottom.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Context {
    /// No tag has been printed.
    #[default]
    Unknown,
    Text,
    Tag {
        is_script: bool,
        quote: Option<u8>,
    },
    Script,
    /// The response was declared to be something other than a page.
    NoPage,
}

#[derive(Default)]
pub struct Page {
    pub context: Context,
    /// The offset up to which inline markup has been read.
    offset: u32,
}

impl Context {
    pub fn after(mut self, text: &str) -> Self {
        let bytes = text.as_bytes();
        let starts = |index: usize, word: &str| {
            (bytes.get(index..index + word.len()))
                .is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
        };
        for (index, &byte) in bytes.iter().enumerate() {
            let opens_tag = || {
                bytes.get(index + 1).is_some_and(|next| next.is_ascii_alphabetic() || *next == b'/')
            };
            self = match (self, byte) {
                (Self::Unknown | Self::Text, b'<') if opens_tag() => {
                    Self::Tag { is_script: starts(index, "<script"), quote: None }
                }
                (Self::Script, b'<') if starts(index, "</script") => {
                    Self::Tag { is_script: false, quote: None }
                }
                (Self::Tag { is_script: true, quote: None }, b'>') => Self::Script,
                (Self::Tag { quote: None, .. }, b'>') => Self::Text,
                (Self::Tag { is_script, quote: None }, b'"' | b'\'') => {
                    Self::Tag { is_script, quote: Some(byte) }
                }
                (Self::Tag { is_script, quote }, _) if quote == Some(byte) => {
                    Self::Tag { is_script, quote: None }
                }
                _ => self,
            };
        }
        self
    }

    /// The shortest markup that leads here.
    pub fn opening(self) -> Option<&'static str> {
        match self {
            Self::Unknown | Self::NoPage => None,
            Self::Text => Some("<p>"),
            Self::Tag { quote: Some(b'"'), .. } => Some("<p a=\""),
            Self::Tag { quote: Some(_), .. } => Some("<p a='"),
            Self::Tag { .. } => Some("<p a="),
            Self::Script => Some("<script>"),
        }
    }
}

impl Page {
    pub fn starting_at(offset: u32) -> Self {
        Self { offset, ..Self::default() }
    }

    /// Passes over a definition, whose markup is its own.
    pub fn skip_to(&mut self, offset: u32) {
        self.offset = self.offset.max(offset);
    }
}

impl<'t> Lowerer<'t> {
    /// Reads the inline markup before a statement, and says whether `<?=` opens the statement.
    pub fn read_markup_before(&mut self, statement: Node<'t>) -> bool {
        let start = statement.span().start;
        let page = &mut self.scope.page;
        let first = self.markup.partition_point(|span| span.start < page.offset);
        for span in self.markup[first..].iter().take_while(|span| span.end <= start) {
            page.context = page.context.after(&self.text[span.range()]);
        }
        page.skip_to(start);
        self.text.get(..start as usize).is_some_and(|before| before.trim_end().ends_with("<?="))
    }

    pub fn echo(&mut self, node: Node<'t>) {
        self.print(pieces(node), node.span());
    }

    pub fn print(&mut self, pieces: Vec<Piece<'t>>, span: Span) {
        let before = self.scope.page.context;
        let mut is_constant = true;
        for piece in &pieces {
            match piece {
                Piece::Text(text) => self.scope.page.context = self.scope.page.context.after(text),
                Piece::Hole(_) => is_constant = false,
            }
        }
        if !is_constant {
            let parts = self.parts(pieces);
            self.print_parts(before, parts, span);
        }
    }

    pub fn print_parts(&mut self, context: Context, mut parts: Vec<Operand>, span: Span) {
        if context == Context::NoPage {
            return;
        }
        let context =
            if context == Context::Unknown && self.is_blade() { Context::Text } else { context };
        parts.splice(..0, context.opening().map(Operand::text));
        let mut text = match parts[..] {
            [only] => only,
            _ => self.builder.emit(Op::Concat(parts.into()), span),
        };
        if self.scope.page.context == Context::Unknown && !self.is_blade() {
            text = self.builder.call_free("php:text", &[text], span);
        }
        self.effect_of("echo", &[text], span);
    }

    pub fn exit(&mut self, message: Option<Node<'t>>, span: Span) -> Operand {
        // What is printed on the way out is no context for the code that follows.
        let context = self.scope.page.context;
        message.into_iter().for_each(|message| self.echo(message));
        self.scope.page.context = context;
        self.effect_of("exit", &[], span);
        Operand::Unknown
    }
}
