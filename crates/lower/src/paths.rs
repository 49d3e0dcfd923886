//! Paths within a project. They run from its root, with forward slashes.

/// Empty for a file at the root.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The path, then each directory above it, ending with the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path)))
}

/// `relative` as seen from `directory`, unless it leads out of the project.
pub fn join(directory: &str, relative: &str) -> Option<String> {
    let mut path = directory.to_owned();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(parent(&path).len()),
            _ if path.is_empty() => path.push_str(part),
            _ => path.extend(["/", part]),
        }
    }
    Some(path)
}

/// How many bytes two paths start with alike.
pub fn common_length(one: &str, other: &str) -> usize {
    one.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count()
}

/// How many directories from the root two paths share.
pub fn common_directories(one: &str, other: &str) -> usize {
    one.bytes().take(common_length(one, other)).filter(|&byte| byte == b'/').count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn each_step_up_leads_to_the_next_ancestor(path in "[ab]{1,2}(/[ab]{1,2}){0,3}") {
            let up = |steps| join(&path, &"./../".repeat(steps));
            let reached: Vec<String> = (0..).map_while(up).collect();
            prop_assert_eq!(reached, ancestors(&path).collect::<Vec<_>>());
            prop_assert_eq!(join(parent(&path), file_name(&path)), Some(path));
        }
    }
}
