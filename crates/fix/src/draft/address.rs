//! Which forge to ask, and with which token. A token goes only to a forge that the user named:
//! with an option, or by having github.com or gitlab.com as the remote.

use std::env;
use std::net::IpAddr;
use std::str::FromStr;

use ureq::http::Uri;

use super::{DraftError, Wishes, error};

const TOKEN_VARIABLE: &str = "SLUICE_FORGE_TOKEN";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForgeKind {
    GitHub,
    GitLab,
    Gitea,
}

#[derive(Debug, PartialEq)]
pub(super) struct Address {
    pub kind: ForgeKind,
    /// Without a final slash.
    pub api: String,
    pub is_on_this_machine: bool,
    /// As `owner/name`; GitLab's may have more parts.
    pub repository: String,
}

impl Address {
    pub fn resolve(wishes: &Wishes, remote_url: &str) -> Result<Self, DraftError> {
        let (host, path) = split_remote(remote_url).unzip();
        let public = match host.map(str::to_ascii_lowercase).as_deref() {
            Some("github.com" | "ssh.github.com") => {
                Some((ForgeKind::GitHub, "https://api.github.com"))
            }
            Some("gitlab.com") => Some((ForgeKind::GitLab, "https://gitlab.com")),
            _ => None,
        };
        let (kind, url) = match (wishes.forge, wishes.forge_url.as_deref(), public) {
            (Some(kind), Some(url), _) => (kind, url),
            (wished, None, Some(public)) if wished.is_none_or(|it| it == public.0) => public,
            _ => return Err(error("name the forge with both --forge and --forge-url")),
        };
        // The address is not quoted, since it may hold a password.
        let uri = url.parse::<Uri>().map_err(|_| error("--forge-url is not an address"))?;
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_on_this_machine =
            host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback());
        if !(uri.scheme_str() == Some("https")
            || (uri.scheme_str() == Some("http") && is_on_this_machine))
        {
            return Err(error(
                "--forge-url must start with https://, since the token is sent there",
            ));
        }
        let suffix = match kind {
            ForgeKind::GitHub => "",
            ForgeKind::GitLab => "/api/v4",
            ForgeKind::Gitea => "/api/v1",
        };
        let api = format!("{}{suffix}", url.trim_end_matches('/').trim_end_matches(suffix));

        let repository = wishes.repository.as_deref().or(path).unwrap_or_default();
        let mut parts = Vec::from_iter(repository.split('/'));
        if kind != ForgeKind::GitLab {
            parts.drain(..parts.len().saturating_sub(2));
        }
        if parts.len() < 2 || parts.iter().any(|part| part.trim_matches('.').is_empty()) {
            return Err(error("name the forge's repository with --repo OWNER/NAME"));
        }
        Ok(Self { kind, api, is_on_this_machine, repository: parts.join("/") })
    }

    pub fn token(&self) -> Result<String, DraftError> {
        let usual: &[&str] = match self.kind {
            ForgeKind::GitHub => &["GITHUB_TOKEN", "GH_TOKEN"],
            ForgeKind::GitLab => &["GITLAB_TOKEN"],
            ForgeKind::Gitea => &["GITEA_TOKEN"],
        };
        let values = [TOKEN_VARIABLE].iter().chain(usual).flat_map(env::var);
        let token = values.map(|it| it.trim().to_owned()).find(|it| !it.is_empty());
        let token = token.ok_or_else(|| {
            error(format!("set {TOKEN_VARIABLE} or {} to a token for the forge", usual[0]))
        })?;
        let is_sound = token.bytes().all(|byte| byte.is_ascii_graphic());
        if is_sound {
            Ok(token)
        } else {
            Err(error("the forge's token has a character that no header can hold"))
        }
    }
}

impl FromStr for ForgeKind {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "github" => Ok(Self::GitHub),
            "gitlab" => Ok(Self::GitLab),
            "gitea" | "forgejo" => Ok(Self::Gitea),
            _ => Err("expected github, gitlab or gitea"),
        }
    }
}

/// The host and the repository's path, of a URL or of `user@host:path`.
fn split_remote(url: &str) -> Option<(&str, &str)> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next().filter(|it| !it.is_empty())?;
    let path = path.trim_matches('/');
    Some((host, path.strip_suffix(".git").unwrap_or(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(remote: &str, forge: Option<(ForgeKind, &str)>) -> Option<String> {
        let wishes = Wishes {
            forge: forge.map(|it| it.0),
            forge_url: forge.map(|it| it.1.into()),
            ..Wishes::default()
        };
        Address::resolve(&wishes, remote).ok().map(|it| format!("{} {}", it.api, it.repository))
    }

    #[test]
    fn only_the_two_public_forges_need_no_naming() {
        for remote in
            ["git@github.com:o/n.git", "https://u:p@github.com/o/n/", "ssh://git@github.com:22/o/n"]
        {
            assert_eq!(resolved(remote, None).unwrap(), "https://api.github.com o/n");
        }
        assert_eq!(
            resolved("git@gitlab.com:g/s/n.git", None).unwrap(),
            "https://gitlab.com/api/v4 g/s/n"
        );
        for remote in
            ["https://github.com.example/o/n", "https://github.com@forge.example/o/n", "/o/n.git"]
        {
            assert_eq!(resolved(remote, None), None);
        }
    }

    #[test]
    fn a_named_forge_needs_tls_unless_it_is_local() {
        let gitea =
            |url| resolved("https://forge.example/git/o/n.git", Some((ForgeKind::Gitea, url)));
        assert_eq!(
            gitea("https://forge.example/git/").unwrap(),
            "https://forge.example/git/api/v1 o/n"
        );
        assert_eq!(gitea("http://localhost:1/api/v1").unwrap(), "http://localhost:1/api/v1 o/n");
        assert_eq!(gitea("http://forge.example"), None);
    }
}
