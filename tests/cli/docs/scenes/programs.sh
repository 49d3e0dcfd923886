# What outside programs would otherwise download or have installed: rules, advisories and our module.
for language in java python; do
    mkdir -p rules/$language
    tee rules/$language/rule.yaml >rules/$language.json <<END
{"rules": [{"id": "$language-command", "languages": ["$language"], "severity": "ERROR", "message": "A command",
  "metadata": {"cwe": "CWE-78"}, "pattern-either": [{"pattern": "\$X.system(...)"}, {"pattern": "\$X.exec(...)"}]}]}
END
done
export SEMGREP_SEND_METRICS=off SEMGREP_ENABLE_VERSION_CHECK=0

echo 'flask==3.0.0' >requirements.txt
cat >~/TEST-1.json <<'END'
{"id": "TEST-1", "modified": "2026-01-01T00:00:00Z", "affected": [{"package": {"ecosystem": "PyPI", "name": "flask"}, "versions": ["3.0.0"]}]}
END
export OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY="$HOME/osv"
# Later versions of osv-scanner look in the second.
for directory in osv-scanner osv-scalibr; do
    mkdir -p ~/osv/$directory/PyPI
    python3 -m zipfile -c ~/osv/$directory/PyPI/all.zip ~/TEST-1.json
done

export PYTHONPATH="$CHECKOUT/python" PYTHONDONTWRITEBYTECODE=1
