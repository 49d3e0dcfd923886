//! The functions of a project that are most like one of them.

use rayon::prelude::*;
use sluice_finding::ReportPath;

use super::{Corpus, Embeddings};
use crate::index::{Func, FunctionInfo, Index, is_scattered};

/// Only the start of a longer function counts.
const MAX_BYTES: usize = 4000;

impl Index {
    /// Like the code around a line, best first and with their scores. The functions that hold
    /// that code, or lie in it, are left out.
    pub fn similar_functions(
        &self,
        path: &ReportPath,
        line: u32,
        count: usize,
        embeddings: Option<&Embeddings<'_>>,
    ) -> Vec<(FunctionInfo, f32)> {
        let (Some(query), Ok(home)) = (self.source_at(path, line), self.document(path)) else {
            return Vec::new();
        };
        let own = self.function_on(home, line).filter(|&it| !is_scattered(self.code(it)));
        let own = own.map(|func| self.bytes(func, home)).unwrap_or_default();
        let source = |func: Func| {
            let function = self.code(func);
            if is_scattered(function) || function.name.is_empty() || function.is_abstract {
                return None;
            }
            let document = self.document(self.path(func)).ok()?;
            let bytes = self.bytes(func, document);
            let is_own = document.path == *path && bytes.start < own.end && own.start < bytes.end;
            let text =
                &document.text[document.clamp(bytes.start..bytes.end.min(bytes.start + MAX_BYTES))];
            (!is_own && !text.is_empty()).then(|| (func, text.to_owned()))
        };
        let (functions, texts): (Vec<Func>, Vec<String>) =
            Vec::from_iter(self.functions.all()).into_par_iter().filter_map(source).unzip();
        let query = &query[..query.floor_char_boundary(MAX_BYTES)];
        let matches = Corpus::new(texts).nearest(query, count, embeddings);
        matches
            .into_iter()
            .filter_map(|it| Some((self.info(functions[it.index])?, it.score)))
            .collect()
    }
}
