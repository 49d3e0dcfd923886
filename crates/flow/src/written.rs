//! Where a pattern is written. That is the place to fix, but a constant does not remember it.

use std::cell::OnceCell;
use std::cmp::Reverse;

use sluice_ir::{Constant, FunctionId, ModuleId, Name, Operand};

use crate::Site;
use crate::link::Link;
use crate::text::backtracking::may_backtrack;

/// The strings of each module that may be patterns. A module is searched only when it must be,
/// since that decodes all of its cached code.
pub struct WrittenPatterns<'a> {
    link: &'a Link<'a>,
    modules: Vec<OnceCell<Vec<(Name, Site)>>>,
}

impl<'a> WrittenPatterns<'a> {
    pub fn new(link: &'a Link<'a>) -> Self {
        Self { link, modules: vec![OnceCell::new(); link.untracked_program().modules.len()] }
    }

    fn written_in(&self, module: ModuleId) -> &[(Name, Site)] {
        self.modules[module.index()].get_or_init(|| {
            let mut written = Vec::new();
            if self.link.untracked_program().is_test[module.index()] {
                return written;
            }
            for (index, code) in self.link.module(module).functions.iter().enumerate() {
                let function = FunctionId::new(index);
                for instruction in &code.instructions {
                    instruction.op.each_operand(|operand| {
                        if let Operand::Constant(
                            Constant::Text(source) | Constant::Pattern { source, .. },
                        ) = operand
                            && may_backtrack(&source)
                        {
                            written
                                .push((source, Site { module, function, span: instruction.span }));
                        }
                    });
                }
            }
            written
        })
    }

    /// The nearest string that is most of the pattern, which may have had flags or parts added.
    pub fn place(&self, pattern: Name, used: Site) -> Site {
        let is_most = |&&(text, _): &&(Name, Site)| {
            text.len() * 2 >= without_flags(&pattern).len() && pattern.contains(text.as_str())
        };
        let is_inline = |site: Site| site.module == used.module && used.span.contains(site.span);
        let rank = |&&(text, site): &&(Name, Site)| {
            let is_near = site.module == used.module;
            let nearness = (is_inline(site), is_near && site.function == used.function, is_near);
            (Reverse((text.len(), nearness)), site.span.range().len())
        };
        let all = (0..self.modules.len()).flat_map(|index| self.written_in(ModuleId::new(index)));
        let own = self.written_in(used.module).iter().filter(is_most).min_by_key(rank);
        let found = own.or_else(|| all.filter(is_most).min_by_key(rank)).map(|&(_, site)| site);
        found.filter(|&site| !is_inline(site)).unwrap_or(used)
    }
}

fn without_flags(source: &str) -> &str {
    let parts = source.strip_prefix("(?").and_then(|rest| rest.split_once(')'));
    let parts = parts.filter(|(flags, _)| flags.chars().all(|flag| flag.is_ascii_lowercase()));
    parts.map_or(source, |(_, rest)| rest)
}
