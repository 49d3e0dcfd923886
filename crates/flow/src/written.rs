//! Where a pattern is written. That is the place to fix, but a constant does not remember it.

use std::cmp::Reverse;

use sluice_ir::{Constant, Name, Operand};

use crate::Site;
use crate::link::{Func, Link};
use crate::text::backtracking::may_backtrack;

/// Every string of the program that may be a pattern.
pub struct WrittenPatterns(Vec<(Name, Site)>);

impl WrittenPatterns {
    pub fn new(link: &Link<'_>) -> Self {
        let mut written = Vec::new();
        for func in (0..link.function_count()).map(Func::new).filter(|&func| !link.is_test(func)) {
            for instruction in &link.function(func).instructions {
                instruction.op.each_operand(|operand| {
                    if let Operand::Constant(
                        Constant::Text(source) | Constant::Pattern { source, .. },
                    ) = operand
                        && may_backtrack(&source)
                    {
                        written.push((source, link.site(func, instruction.span)));
                    }
                });
            }
        }
        Self(written)
    }

    /// The nearest string that is most of the pattern, which may have had flags or parts added.
    pub fn place(&self, pattern: Name, used: Site) -> Site {
        let is_most = |&&(text, _): &&(Name, Site)| {
            text.len() * 2 + "(?imsx)".len() >= pattern.len() && pattern.contains(text.as_str())
        };
        let is_inline = |site: Site| site.module == used.module && used.span.contains(site.span);
        let rank = |&&(text, site): &&(Name, Site)| {
            let is_near = site.module == used.module;
            let nearness = (is_inline(site), is_near && site.function == used.function, is_near);
            (Reverse((text.len(), nearness)), site.span.range().len())
        };
        let found = self.0.iter().filter(is_most).min_by_key(rank).map(|&(_, site)| site);
        found.filter(|&site| !is_inline(site)).unwrap_or(used)
    }
}
