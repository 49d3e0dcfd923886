//! `sluice scan`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::time::SystemTime;

use sluice::controls::{Table, refer};
use sluice::scan::Target;

use super::{Status, baseline, outside, shared, triage};
use crate::output;
use crate::progress::ProgressLine;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and directories to scan [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    shared: shared::Options,
    #[command(flatten)]
    baseline: baseline::Arguments,
    #[command(flatten)]
    outside: outside::Arguments,
    #[command(flatten)]
    triage: triage::Options,
}

pub fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let started = SystemTime::now();
    let baseline = arguments.baseline.read()?;
    let target = Target::locate(&arguments.paths)?;
    // The process ends after this command, so freeing the models and programs is wasted time.
    let config = ManuallyDrop::new(arguments.shared.settings.config(&target)?);
    let verdicts = arguments.triage.verdicts(&target)?;
    let scan = {
        let line = ProgressLine::start();
        let scanner = arguments.shared.settings.scanner()?;
        let mut scan = scanner.scan(&target, &config, &|progress| line.update(progress))?;
        arguments.outside.add_to(&mut scan, &target, &config, &line)?;
        arguments.baseline.apply(baseline, &mut scan.result)?;
        let (target, config, verdicts) = (&target, &*config, &verdicts);
        let (masks, index) = (vec![&scan.mask], &*ManuallyDrop::new(triage::LazyIndex::new()));
        let subject = triage::Subject { target, config, verdicts, masks, change: None, index };
        let stages = arguments.triage.stages(None);
        stages.settle(&mut scan.result, &subject);
        stages.consult(&mut scan.result, &subject, &scanner, &line);
        stages.hunt(&mut scan.result, &subject, &scanner, &line);
        arguments.shared.suggest(&mut scan.result, target, &subject.masks, &scanner);
        scan.result.llm = stages.usage();
        refer(&mut scan.result, Table::built_in());
        ManuallyDrop::new(scan)
    };
    let result = &scan.result;

    if result.summary.files == 0 && arguments.outside.is_empty() {
        output::tell(
            "warning",
            "no file in a supported language was found, so only secrets were looked for",
        );
    }
    arguments.shared.report(result, config.settings.fail_on, started)
}
