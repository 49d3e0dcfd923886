//! Programs with options that run code or reach other files, and how far a command line has got.

use serde::{Deserialize, Serialize};

/// Each program's names, and the options after which the next argument is a value. A `*` stands
/// for other letters in the same argument.
const PROGRAMS: [(&str, &str); 17] = [
    (
        "git",
        "-C -c -m -F -b -B -o -n -e -S -G -L --branch --message --author --date --depth --origin \
         --git-dir --work-tree --grep --since --until --file --orphan --reference --max-count",
    ),
    ("hg", "-r -R -m -b -u -d -T -l -o --rev --repository --cwd --message --branch --template"),
    ("svn", "-r -m -c -F --revision --message --username --password --depth"),
    ("bzr cvs fossil p4", "-r -m -d -p -u -P -c"),
    ("ssh scp sftp ssh-keyscan", "-i -p -P -l -L -R -D -J -b -c -S -T"),
    ("rsync", "--exclude --include --port --bwlimit --timeout"),
    (
        "curl",
        "-o -H -d -X -u -A -e -b -F -T -m -x -w --url --output --header --data --data-raw \
         --data-binary --data-urlencode --request --user --max-time --user-agent --proxy",
    ),
    ("wget aria2c", "-O -P -o -T -t -U -d --header --user --password"),
    ("tar", "-C --file --directory *f"),
    ("zip 7z 7za", "-P -x -i"),
    ("find", "-name -iname -path -type -regex -mtime -mmin -maxdepth -user -size -newer"),
    ("rg fd", "-e -g -t -m -A -B -C --regexp --glob --type --max-count"),
    ("sendmail", "-f -F -r"),
    ("nmap tcpdump", "-p -i -e -c -s --top-ports"),
    (
        "psql pg_dump pg_restore mysql mysqldump",
        "-h -p -P -U -u -d -D -t -n -c -e --host --port --username --dbname",
    ),
    ("npm yarn pnpm pip pip3 gem", "--prefix --registry --tag --target -r -t -v"),
    ("youtube-dl yt-dlp", "-o -f --output --format --proxy --audio-format"),
];

/// First arguments that name the program where its own path is not in view.
const GIT_COMMANDS: &str = "clone checkout ls-remote ls-tree ls-files rev-parse rev-list cat-file \
                            for-each-ref merge-base show-ref symbolic-ref diff-tree blame";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Program(u8);

impl Program {
    pub fn named(path: &str) -> Option<Self> {
        let name = path.rsplit(['/', '\\']).next()?.trim_end_matches(".exe");
        let index = PROGRAMS.iter().position(|(names, _)| has_word(names, name))?;
        Some(Self(index as u8))
    }

    pub fn with_command(command: &str) -> Option<Self> {
        Self::named("git").filter(|_| has_word(GIT_COMMANDS, command))
    }

    pub fn takes_value_after(self, option: &str) -> bool {
        let options = PROGRAMS.get(usize::from(self.0)).map_or("", |(_, options)| options);
        options.split(' ').any(|each| match each.strip_prefix('*') {
            Some(end) => option.ends_with(end) && !option.contains(['.', '/']),
            None => each == option,
        })
    }
}

pub fn ends_options(argument: &str) -> bool {
    matches!(argument, "--" | "--end-of-options")
}

fn has_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

/// A shell command that runs one of the programs, while it still reads options.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CommandLine {
    program: Program,
    /// What comes next starts an argument, and is no option's value.
    pub expects_option: bool,
}

impl CommandLine {
    /// The state once `text` is added to a string that is empty or in state `before`.
    pub fn after(before: Option<Self>, is_empty: bool, text: &str) -> Option<Self> {
        let next_command = text.rfind([';', '&', '|']).map(|end| &text[end + 1..]);
        let (program, arguments) = match next_command.or(is_empty.then_some(text)) {
            Some(command) => {
                let (name, arguments) = command.trim_start().split_once(' ')?;
                (Program::named(name)?, arguments)
            }
            None if text.trim_matches(['"', '\'']).is_empty() => return before,
            None => (before?.program, text),
        };
        let last = arguments.split_whitespace().rfind(|word| !matches!(*word, "\"" | "'"));
        let expects_option = text.trim_end_matches(['"', '\'']).ends_with(' ')
            && !last.is_some_and(|option| program.takes_value_after(option));
        (!arguments.split(' ').any(ends_options)).then_some(Self { program, expects_option })
    }

    pub fn then_hole(self) -> Self {
        Self { expects_option: false, ..self }
    }
}

#[cfg(test)]
mod tests {
    use crate::text::shape::Shape;

    #[test]
    fn an_option_is_expected_only_at_the_start_of_a_free_argument() {
        let expects = |pieces: &[&str]| {
            let add = |shape: Shape, piece: &&str| match *piece {
                "?" => shape.then_hole(),
                text => shape.then_text(text),
            };
            pieces.iter().fold(Shape::default(), add).expects_option()
        };
        assert!(expects(&["git clone "]));
        assert!(expects(&["/usr/bin/git log --oneline '"]));
        assert!(expects(&["cd ", "?", " && hg pull "]));
        assert!(expects(&["git commit -m ", "?", " "]));
        assert!(!expects(&["git commit -m \""]));
        assert!(!expects(&["git clone -- ", "?", " "]));
        assert!(!expects(&["git log --author="]));
        assert!(!expects(&["git log | head "]));
        assert!(!expects(&["echo "]));
    }
}
