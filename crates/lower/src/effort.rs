//! Keeps tree-sitter from text that would take it too long.
//!
//! Its recovery from errors is quadratic or worse, and it tells nothing of how hard it works. The
//! bytes that it allocates and reads rise with its time, and do not depend on the load.

use std::cell::Cell;
use std::ffi::c_void;
use std::ops::ControlFlow;
use std::sync::{LazyLock, Once};

use memchr::{memchr_iter, memmem};
use regex::Regex;
use tree_sitter::{Allocator, ParseOptions, ParseState, Parser, Tree};

use crate::Refusal;

/// Real code takes up to about 100 for each byte, and a second is about 500 million.
const BASE_EFFORT: u64 = 128 << 20;
const BASE_EFFORT_OF_PART: u64 = 1 << 20;
const EFFORT_PER_BYTE: u64 = 512;
const CHUNK_BYTES: usize = 1024;
const EFFORT_PER_CHUNK: usize = 4 * CHUNK_BYTES;
const MAX_OPEN_ANGLES: usize = 1000;

static COMMENT_OR_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'"#)
        .expect("it is valid")
});

thread_local! {
    static SPENT: Cell<u64> = const { Cell::new(0) };
}

/// What this thread may still spend on a text.
#[derive(Clone, Copy)]
pub struct Allowance(u64);

impl Allowance {
    /// For as many parses as would read `bytes` in all.
    pub fn new(bytes: usize) -> Self {
        Self(SPENT.get() + BASE_EFFORT + EFFORT_PER_BYTE * bytes as u64)
    }

    /// For one of a file's many parts, which must have no errors to recover from.
    pub fn of_part(bytes: usize) -> Self {
        Self(SPENT.get() + BASE_EFFORT_OF_PART + EFFORT_PER_BYTE * bytes as u64)
    }

    pub fn is_spent(self) -> bool {
        SPENT.get() > self.0
    }
}

/// To be called before anything else of tree-sitter's.
pub fn measure() {
    static ONCE: Once = Once::new();
    let allocator = Allocator {
        malloc: counted_malloc,
        calloc: counted_calloc,
        realloc: counted_realloc,
        free,
    };
    // SAFETY: these are the C library's own functions, and every parse waits for this call.
    ONCE.call_once(|| unsafe { tree_sitter::set_allocator(Some(allocator)) });
}

pub fn parse(parser: &mut Parser, text: &str, allowance: Allowance) -> Result<Tree, Refusal> {
    let refusal = || Refusal::Unparsable("it is too far from valid code".into());
    if leaves_angles_open(text) {
        return Err(refusal());
    }
    let mut read = |at: usize, _| {
        spend(EFFORT_PER_CHUNK);
        let rest = text.as_bytes().get(at..).unwrap_or_default();
        &rest[..rest.len().min(CHUNK_BYTES)]
    };
    let mut check = |_: &ParseState| {
        if allowance.is_spent() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut check);
    parser.parse_with_options(&mut read, None, Some(options)).ok_or_else(refusal)
}

/// Each `<` may compare or start type arguments. At an error the parser weighs every reading of
/// those still open, in one step that cannot be stopped.
fn leaves_angles_open(text: &str) -> bool {
    let has_too_many = |code: &str| {
        let count = |mark| memmem::find_iter(code.as_bytes(), mark).count();
        code.len() > MAX_OPEN_ANGLES
            && count("<") > 2 * count("<<") + count("<=") + count(">") + MAX_OPEN_ANGLES
    };
    let is_open = |code: &str| code.split([';', '{', '}']).any(has_too_many);
    // A mark in a comment closes nothing. Comments are only guessed at, so the text counts too.
    memchr_iter(b'<', text.as_bytes()).count() > MAX_OPEN_ANGLES
        && (is_open(text) || is_open(&COMMENT_OR_LITERAL.replace_all(text, " ")))
}

fn spend(effort: usize) {
    SPENT.set(SPENT.get() + effort as u64);
}

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    safe fn calloc(count: usize, size: usize) -> *mut c_void;
    fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
}

extern "C" fn counted_malloc(size: usize) -> *mut c_void {
    counted(malloc(size), size)
}

extern "C" fn counted_calloc(count: usize, size: usize) -> *mut c_void {
    counted(calloc(count, size), count.saturating_mul(size))
}

unsafe extern "C" fn counted_realloc(block: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: tree-sitter passes only what these functions gave it.
    counted(unsafe { realloc(block, size) }, size)
}

fn counted(block: *mut c_void, size: usize) -> *mut c_void {
    if block.is_null() && size > 0 {
        std::process::abort();
    }
    spend(size);
    block
}

#[cfg(test)]
mod tests {
    use sluice_ir::Language;

    #[test]
    fn many_macros_cost_less_than_one_file_may() {
        let call = format!("m!({});", "-> & -> ".repeat(700));
        let text = format!("fn f() {{ {} }}", call.repeat(10));
        let allowance = super::Allowance::new(text.len());
        assert!(crate::lower(Language::Rust, "a.rs", &text).is_ok());
        assert!(!allowance.is_spent());
    }

    #[test]
    fn a_long_test_of_ranges_is_not_refused() {
        let text = format!("int f(int c) {{ return {}0; }}", "(1 <= c && c <= 2) || ".repeat(600));
        assert!(crate::lower(Language::C, "a.c", &text).is_ok());
    }

    #[test]
    fn marks_in_comments_close_no_angle() {
        for piece in ["a</*;*/", "a</*>*/", "a<//}\n"] {
            let text = format!("f(\"/*\", '\"'); {} */", piece.repeat(2_000));
            assert!(super::leaves_angles_open(&text), "{piece}");
        }
        assert!(!super::leaves_angles_open(&"f(a < b, \"//\");\n".repeat(2_000)));
    }

    #[test]
    fn text_that_the_parser_would_labour_over_is_refused() {
        for (language, path, start, piece) in [
            (Language::C, "a.c", "void f() {", ",&::"),
            (Language::C, "a.cpp", "void f() {", "a<a."),
            (Language::Go, "a.go", "package a\nfunc f() {", "->&->"),
            (Language::Java, "A.java", "class A { void f() {", "a<"),
            (Language::Rust, "a.rs", "", "r#\""),
        ] {
            let text = start.to_owned() + &piece.repeat(30_000);
            let refusal = crate::lower(language, path, &text).unwrap_err();
            assert!(refusal.to_string().contains("too far from valid"), "{path}: {refusal}");
        }
    }
}
