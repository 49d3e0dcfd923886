# git has an author, and takes ~/mirror for GitHub. It can reach nothing beyond this machine.
export GIT_ALLOW_PROTOCOL=file GIT_CONFIG_NOSYSTEM=1
git config --global user.name Tester
git config --global user.email tester@example.org
git config --global init.defaultBranch main
git config --global "url.file://$HOME/mirror/.insteadOf" https://github.com/

commit_all() {
    git init --quiet
    git add --all
    git commit --quiet --message "$1"
}
