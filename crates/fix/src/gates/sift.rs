//! Finds a set of patches that pass together, in few trials.
//!
//! All are tried at once. A failure that points at some drops those, and one that does not halves
//! the batch. Each trial includes every patch that is kept, so the last one to pass vouches for
//! the whole result.

/// Why a trial failed.
pub(super) struct Blame<E> {
    /// The items that are surely at fault.
    pub culprits: Vec<(usize, E)>,
    /// What to say of an item that turns out to be the only suspect.
    pub otherwise: E,
}

pub(super) struct Sifted<P, E> {
    /// In the order of the trial that `proof` comes from.
    pub kept: Vec<usize>,
    pub proof: Option<P>,
    pub dropped: Vec<(usize, E)>,
}

pub(super) type Trial<P, E> = Result<P, Blame<E>>;

pub(super) fn sift<P, E, Error>(
    items: Vec<usize>,
    mut trial: impl FnMut(&[usize]) -> Result<Trial<P, E>, Error>,
) -> Result<Sifted<P, E>, Error> {
    let mut sifted = Sifted { kept: Vec::new(), proof: None, dropped: Vec::new() };
    let mut batches = vec![items];
    while let Some(mut batch) = batches.pop() {
        if batch.is_empty() {
            continue;
        }
        let together = [&sifted.kept[..], &batch].concat();
        let Blame { culprits, otherwise } = match trial(&together)? {
            Ok(proof) => {
                (sifted.kept, sifted.proof) = (together, Some(proof));
                continue;
            }
            Err(blame) => blame,
        };
        let count = batch.len();
        for (item, evidence) in culprits {
            if let Some(at) = batch.iter().position(|&it| it == item) {
                sifted.dropped.push((batch.remove(at), evidence));
            }
        }
        match batch[..] {
            _ if batch.len() < count => batches.push(batch),
            [only] => sifted.dropped.push((only, otherwise)),
            _ => batches.extend([batch.split_off(count / 2), batch]),
        }
    }
    Ok(sifted)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_is_kept_passed_together(
            bad in prop::collection::btree_set(2..200_usize, 0..4),
            is_named: bool,
        ) {
            let mut trials = 0;
            let sifted = sift((0..200).collect(), |items| {
                trials += 1;
                let culprits = Vec::from_iter(items.iter().filter(|it| bad.contains(it)).map(|&it| (it, ())));
                let clash = items.contains(&0) && items.contains(&1);
                if culprits.is_empty() && !clash {
                    return Ok::<_, ()>(Ok(items.to_vec()));
                }
                Ok(Err(Blame { culprits: if is_named { culprits } else { Vec::new() }, otherwise: () }))
            })
            .unwrap();
            let good = Vec::from_iter((0..200).filter(|it| *it != 1 && !bad.contains(it)));
            prop_assert_eq!((sifted.proof, sifted.kept), (Some(good.clone()), good));
            prop_assert_eq!(sifted.dropped.len(), bad.len() + 1);
            let halvings = 1 + if is_named { 0 } else { bad.len() };
            prop_assert!(trials <= 2 + 16 * halvings);
        }
    }
}
