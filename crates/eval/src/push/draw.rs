//! The draw of ordinary pushes: the same for the same seed, and in proportion over time and size.

use super::negatives::Eligible;
use crate::files;
use crate::groups::grouped;

/// The upper ends of the sizes that are told apart, in lines.
const SIZES: [usize; 3] = [10, 50, 200];

/// All of them, if there are no more than are wanted.
pub fn draw(eligible: &[Eligible], wanted: usize, seed: u64) -> Vec<&Eligible> {
    let wanted = wanted.min(eligible.len());
    let thirds = Vec::from_iter(grouped(eligible, |commit| commit.third).into_values());
    let least = usize::from(wanted >= thirds.len());
    let spare: Vec<_> = thirds.iter().map(|third| third.len() - least).collect();
    let shares = in_proportion(wanted - least * thirds.len(), &spare);
    let mut drawn = Vec::new();
    for (third, share) in thirds.into_iter().zip(shares) {
        let sizes = grouped(third, |commit| SIZES.partition_point(|&most| most < commit.lines));
        let shares = in_proportion(share + least, &Vec::from_iter(sizes.values().map(Vec::len)));
        for (mut alike, share) in sizes.into_values().zip(shares) {
            alike.sort_by_cached_key(|commit| lot(seed, &commit.commit));
            drawn.extend(&alike[..share]);
        }
    }
    drawn
}

/// Items in the order of their lots are shuffled, whatever order they came in.
pub fn lot(seed: u64, name: &str) -> String {
    files::digest(format!("{seed} {name}"))
}

/// What each repository gives: what is asked of it, and in turn one more until those that have too
/// few are made up for. Each is given as what is asked of it and what it has.
pub fn quotas(repositories: &[(usize, usize)]) -> Vec<usize> {
    let mut quotas: Vec<_> = repositories.iter().map(|&(asked, has)| asked.min(has)).collect();
    let (asked, has) = repositories.iter().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let mut lacking = usize::min(asked, has) - quotas.iter().sum::<usize>();
    while lacking > 0 {
        let spare = quotas.iter_mut().zip(repositories).filter(|(quota, it)| **quota < it.1);
        for (quota, _) in spare.take(lacking) {
            *quota += 1;
            lacking -= 1;
        }
    }
    quotas
}

/// By largest remainder. `total` is at most the sum of the sizes.
fn in_proportion(total: usize, sizes: &[usize]) -> Vec<usize> {
    let sum = sizes.iter().sum::<usize>().max(1);
    let mut shares: Vec<_> = sizes.iter().map(|size| total * size / sum).collect();
    let mut order: Vec<_> = (0..sizes.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(total * sizes[index] % sum));
    let left = total - shares.iter().sum::<usize>();
    order[..left].iter().for_each(|&index| shares[index] += 1);
    shares
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::groups::sorted_set;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 64, ..Default::default() })]

        #[test]
        fn a_draw_is_whole_proportional_and_independent_of_order(
            shapes in prop::collection::vec((0..3usize, 1..400usize), 0..90),
            wanted in 3..60usize,
            seed in 0..9u64,
        ) {
            let commit = |(number, &(third, lines)): (usize, &(usize, usize))| {
                Eligible { commit: number.to_string(), parent: String::new(), time: 0, third, lines }
            };
            let all: Vec<_> = shapes.iter().enumerate().map(commit).collect();
            let drawn = draw(&all, wanted, seed);
            prop_assert_eq!(sorted_set(drawn.iter().map(|it| &it.commit)).len(), wanted.min(all.len()));
            for (third, members) in grouped(&all, |it| it.third) {
                let count = drawn.iter().filter(|it| it.third == third).count();
                let fair = (drawn.len() * members.len()) as f64 / all.len() as f64;
                prop_assert!(count >= 1 && (count as f64 - fair).abs() < 3.0);
            }
            let reversed: Vec<_> = all.iter().rev().cloned().collect();
            prop_assert_eq!(drawn, draw(&reversed, wanted, seed));
        }

        #[test]
        fn quotas_make_up_for_short_histories(
            repositories in prop::collection::vec((0..50usize, 0..80usize), 0..9),
        ) {
            let given = quotas(&repositories);
            let (asked, has): (Vec<_>, Vec<_>) = repositories.iter().copied().unzip();
            prop_assert_eq!(given.iter().sum::<usize>(), usize::min(asked.iter().sum(), has.iter().sum()));
            for (quota, (asked, has)) in given.into_iter().zip(repositories) {
                prop_assert!(asked.min(has) <= quota && quota <= has);
            }
        }
    }
}
