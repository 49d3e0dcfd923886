//! Each child leads a process group of its own, so that its descendants can be ended with it.

use std::io;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

static RUNNING: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// Ends what is left of the group when dropped.
pub(crate) struct Group(u32);

impl Group {
    pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        // Held while starting, so that an interrupt cannot miss the new child.
        let mut running = running();
        let child = command.spawn()?;
        let id = child.id();
        running.push(id);
        Ok((child, Self(id)))
    }

    pub(crate) fn kill(&self) {
        kill(self.0);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        running().retain(|&id| id != self.0);
    }
}

/// Makes Ctrl-C and termination end running children and remove scratch directories before they
/// end this process. The terminal cannot reach the children, since they are in other groups.
pub fn end_children_on_interrupt() -> io::Result<()> {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
        std::thread::spawn(move || {
            let Some(signal) = signals.forever().next() else { return };
            abandon_children();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        });
    }
    Ok(())
}

/// Ends running children and removes scratch directories, for a process that is about to exit.
pub fn abandon_children() {
    let running = running();
    running.iter().copied().for_each(kill);
    crate::scratch::remove_all();
    // The lock is kept to the end, so no child starts and no killed one is recorded as failed.
    std::mem::forget(running);
}

fn running() -> MutexGuard<'static, Vec<u32>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Failure means that nothing is left to end.
#[cfg(unix)]
fn kill(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(not(unix))]
fn kill(leader: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
}
