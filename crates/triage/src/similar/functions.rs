//! The functions of a project that are most like one of them, or have most of some words.

use std::ops::Range;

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
        let is_other = |func: Func, bytes: &Range<usize>| {
            let is_apart =
                self.path(func) != path || bytes.end <= own.start || own.end <= bytes.start;
            is_apart && !self.code(func).name.is_empty()
        };
        let (functions, corpus) = self.function_corpus(is_other);
        let query = &query[..query.floor_char_boundary(MAX_BYTES)];
        let matches = corpus.nearest(query, count, embeddings).into_iter();
        matches.filter_map(|it| Some((self.info(functions[it.index])?, it.score))).collect()
    }

    /// For each query, the functions outside tests that have most of its words, best first.
    pub(crate) fn functions_about(
        &self,
        queries: &[String],
        count: usize,
    ) -> Vec<Vec<FunctionInfo>> {
        let (functions, corpus) = self.function_corpus(|func, _| !self.is_test(func));
        let about = |query: &String| {
            let matches = corpus.nearest(query, count, None).into_iter();
            matches.filter_map(|it| self.info(functions[it.index])).collect()
        };
        queries.iter().map(about).collect()
    }

    /// `is_wanted` is given each function's bytes in its file.
    fn function_corpus(
        &self,
        is_wanted: impl Fn(Func, &Range<usize>) -> bool + Sync,
    ) -> (Vec<Func>, Corpus) {
        let source = |func: Func| {
            let function = self.code(func);
            if is_scattered(function) || function.is_abstract {
                return None;
            }
            let document = self.document(self.path(func)).ok()?;
            let bytes = self.bytes(func, document);
            let text =
                &document.text[document.clamp(bytes.start..bytes.end.min(bytes.start + MAX_BYTES))];
            (is_wanted(func, &bytes) && !text.is_empty()).then(|| (func, text.to_owned()))
        };
        let (functions, texts): (Vec<Func>, Vec<String>) =
            Vec::from_iter(self.functions.all()).into_par_iter().filter_map(source).unzip();
        (functions, Corpus::new(texts))
    }
}
