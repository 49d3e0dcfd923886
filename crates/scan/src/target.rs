//! The paths that were asked for, and the project around them.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use sluice_finding::{Note, NoteKind, ReportPath};

use crate::ScanError;
use crate::scope::Scope;
use crate::snapshot::{ContentId, Disk, Listing, Repository, Snapshot};

pub(crate) const CONFIG_FILE: &str = "sluice.toml";

/// Every path in it is absolute and free of symbolic links.
#[derive(Clone)]
pub struct Target {
    /// The files and directories to scan.
    pub(crate) arguments: Vec<PathBuf>,
    /// Where imports and fingerprints start from. It holds every argument.
    pub(crate) root: PathBuf,
    /// Where report paths start from.
    pub(crate) base: PathBuf,
    pub(crate) working_directory: PathBuf,
    pub(crate) in_repository: bool,
    /// The nearest `sluice.toml`, which is not looked for beyond the repository.
    pub(crate) config_file: Option<PathBuf>,
    /// Where the files are read from.
    pub(crate) snapshot: Snapshot,
    /// Where `sluice.toml` and `.sluiceignore` are read from: a change does not set its own terms.
    pub(crate) settings: Snapshot,
    pub(crate) scope: Scope,
    /// In a review, what the routes checked before the change.
    pub(crate) earlier_routes: Arc<sluice_flow::RouteTable>,
    /// The root of the checkout that this is a temporary copy of.
    pub(crate) origin: Option<PathBuf>,
}

impl Target {
    /// No paths at all stand for the working directory.
    pub fn locate(paths: &[PathBuf]) -> Result<Self, ScanError> {
        let working_directory = resolve(Path::new("."))?;
        let mut arguments =
            paths.iter().map(|path| resolve(path)).collect::<Result<Vec<_>, _>>()?;
        if arguments.is_empty() {
            arguments.push(working_directory.clone());
        }
        arguments.sort();
        arguments.dedup();

        let common = common_directory(&arguments);
        let repository = common.ancestors().find(|directory| directory.join(".git").exists());
        let configured = common
            .ancestors()
            .take_while(|directory| repository.is_none_or(|root| directory.starts_with(root)))
            .find(|directory| directory.join(CONFIG_FILE).symlink_metadata().is_ok());
        let nearby = Some(&*working_directory).filter(|directory| common.starts_with(directory));
        let root =
            repository.unwrap_or_else(|| outside_packages(configured.or(nearby).unwrap_or(common)));
        let snapshot = Snapshot::Disk(Arc::new(Disk::new(repository)));
        Ok(Self {
            settings: snapshot.clone(),
            snapshot,
            scope: Scope::Everything,
            earlier_routes: Arc::default(),
            origin: None,
            root: root.into(),
            base: repository.unwrap_or(&working_directory).into(),
            in_repository: repository.is_some(),
            config_file: configured.map(|directory| directory.join(CONFIG_FILE)),
            arguments,
            working_directory,
        })
    }

    /// The whole project that a file is in: its repository, or else the folder of its settings,
    /// the working directory or its own folder.
    pub fn around(file: &Path) -> Result<Self, ScanError> {
        let target = Self::locate(&[file.into()])?;
        let file = &target.arguments[0];
        let nearby = Some(&*target.working_directory).filter(|above| file.starts_with(above));
        let top = if target.in_repository {
            Some(&*target.root)
        } else {
            target.config_file.as_deref().and_then(Path::parent).or(nearby).or(file.parent())
        };
        Ok(Self { arguments: vec![top.unwrap_or(file).into()], ..target })
    }

    /// The whole of a revision, in the checkout that has this directory at its top.
    pub fn revision(checkout: &Path, revision: &str) -> Result<Self, ScanError> {
        Self::in_checkout(checkout, |repository| {
            let tree = repository.with(|git| {
                gix::Result::Ok(git.rev_parse_single(revision)?.object()?.peel_to_tree()?.id)
            });
            Ok(Listing::of_tree(repository, tree.map_err(std::io::Error::other)?))
        })
    }

    /// The same for what is staged.
    pub fn index(checkout: &Path) -> Result<Self, ScanError> {
        Self::in_checkout(checkout, |it| Ok(Listing::of_index(it, &it.index(None)?)))
    }

    fn in_checkout(
        checkout: &Path,
        list: impl FnOnce(&Repository) -> std::io::Result<Listing>,
    ) -> Result<Self, ScanError> {
        let root = resolve(checkout)?;
        let listing = Repository::open(&root).and_then(|repository| list(&repository));
        let listing = Arc::new(listing.map_err(ScanError::unreadable(checkout))?);
        Ok(Self::listed(&listing, &listing, &root))
    }

    /// The whole of `files`, on the terms of `settings`.
    pub(crate) fn listed(
        files: &Arc<Listing>,
        settings: &Arc<Listing>,
        working_directory: &Path,
    ) -> Self {
        let root = files.repository.root();
        let candidates = working_directory.ancestors().map(|above| above.join(CONFIG_FILE));
        Self {
            arguments: vec![root.into()],
            root: root.into(),
            base: root.into(),
            working_directory: working_directory.into(),
            in_repository: true,
            config_file: { candidates }.find(|file| settings.find(file).is_some()),
            snapshot: Snapshot::Listed(files.clone()),
            settings: Snapshot::Listed(settings.clone()),
            scope: Scope::Everything,
            earlier_routes: Arc::default(),
            origin: None,
        }
    }

    /// Names the bytes of the file at an absolute path, where git knows them without a read.
    pub fn content_id(&self, path: &Path) -> Option<ContentId> {
        self.snapshot.content_id(path)
    }

    /// A file or directory as a project of its own, whatever lies around it.
    pub(crate) fn isolated(path: &Path) -> Result<Self, ScanError> {
        let target = Self::locate(&[path.into()])?;
        Ok(Self {
            root: common_directory(&target.arguments).into(),
            base: target.working_directory.clone(),
            in_repository: false,
            ..target
        })
    }

    /// Some of `origin`'s files, laid out in the same way below `root`.
    pub(crate) fn copy_of(origin: &Self, root: &Path) -> Result<Self, ScanError> {
        let origin = Some(origin.root.clone());
        Ok(Self { base: root.into(), config_file: None, origin, ..Self::isolated(root)? })
    }

    /// The top of the project.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The paths that were asked for.
    pub fn arguments(&self) -> &[PathBuf] {
        &self.arguments
    }

    pub fn working_directory(&self) -> &Path {
        &self.working_directory
    }

    /// The absolute path of a file that a report names.
    pub fn file(&self, path: &ReportPath) -> PathBuf {
        let named = gix::path::from_byte_slice(path.as_bytes()).unwrap_or(Path::new(""));
        let mut file = self.base.clone();
        for part in named.components() {
            if part == Component::ParentDir { _ = file.pop() } else { file.push(part) }
        }
        file
    }

    pub(crate) fn is_whole_project(&self) -> bool {
        self.arguments.contains(&self.root) && matches!(self.scope, Scope::Everything)
    }

    /// Whether a path is an argument or lies below one.
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.arguments.binary_search_by(|a| (**a).cmp(above)).is_ok())
    }

    pub(crate) fn report_path(&self, path: &Path) -> ReportPath {
        ReportPath::relative(path, &self.base)
    }

    /// Whoever names a folder of tests or examples wants it judged like any other.
    pub(crate) fn below_argument<'p>(&self, path: &'p Path) -> &'p Path {
        let is_argument =
            |above: &&Path| self.arguments.binary_search_by(|it| (**it).cmp(above)).is_ok();
        let argument = path.ancestors().find(is_argument);
        argument.and_then(|argument| path.strip_prefix(argument).ok()).unwrap_or(path)
    }

    pub(crate) fn project_path(&self, path: &Path) -> ReportPath {
        ReportPath::relative(path, &self.root)
    }

    pub(crate) fn skipped(&self, path: &Path, reason: impl ToString) -> Note {
        let path = self.report_path(path);
        Note { path, line: None, kind: NoteKind::Skipped, reason: reason.to_string() }
    }
}

pub(crate) fn resolve(path: &Path) -> Result<PathBuf, ScanError> {
    path.canonicalize().map_err(ScanError::unreadable(path))
}

/// The deepest directory that holds, or is, each of the sorted paths.
fn common_directory(paths: &[PathBuf]) -> &Path {
    let (first, last) = (&paths[0], &paths[paths.len() - 1]);
    first.ancestors().find(|above| last.starts_with(above) && above.is_dir()).unwrap_or(first)
}

/// Python's imports name a package from the directory above it.
fn outside_packages(directory: &Path) -> &Path {
    directory.ancestors().find(|above| !above.join("__init__.py").exists()).unwrap_or(directory)
}
