# A copy of examples/eval, with tiny mirrors in the formats of the public corpora.

# DIRECTORY, the path of its one test, and that test's code.
mirror_owasp() (
    mkdir -p ~/mirror/OWASP-Benchmark/"$1.git/${2%/*}"
    cd ~/mirror/OWASP-Benchmark/"$1.git"
    echo "$3" >"$2"
    echo 'BenchmarkTest00001,cmdi,true,78' >expectedresults-1.csv
    commit_all 'Add a test'
)
flawed='import os, shlex
from flask import request

def ping():
    os.system("ping " + request.args["host"])'
mirror_owasp BenchmarkPython testcode/BenchmarkTest00001.py "$flawed"
mirror_owasp BenchmarkJava src/main/java/org/owasp/benchmark/testcode/BenchmarkTest00001.java '
class BenchmarkTest00001 {
    void run(javax.servlet.http.HttpServletRequest request) throws Exception {
        Runtime.getRuntime().exec(request.getParameter("command"));
    }
}'

# A flaw, its fix, and enough ordinary commits for the push benchmark, a day apart.
mkdir -p ~/mirror/acme/shop
cd ~/mirror/acme/shop
days=0
commit_next_day() {
    days=$((days + 1))
    (export GIT_COMMITTER_DATE="@$((1600000000 + days * 86400)) +0000" && commit_all "$1")
}
echo "$flawed" >app.py
commit_next_day Start
vulnerable=$(git rev-parse HEAD)
echo "$flawed" | sed 's/request.args\["host"\]/shlex.quote(&)/' >app.py
commit_next_day 'Quote the host'
fixed=$(git rev-parse HEAD)
while [ $days -lt 44 ]; do
    echo "count = $days" >count.py
    commit_next_day Count
done

mkdir ~/eval
cd ~/eval
examples=$CHECKOUT/examples/eval
mkdir -p results/raw
cp -R "$examples/corpus" "$examples/tasks" "$examples/tools" "$CHECKOUT/integrations" .
cp -R "$examples/results/pocs" results
cp -R "$examples/results/raw/example" results/raw

tee cases.jsonl >labels.jsonl <<END
{"id": "FLAW-1", "repo": "acme/shop", "language": "python", "cwes": ["CWE-78"], "vulnerable": "$vulnerable", "fixed": "$fixed", "sites": [{"file": "app.py", "start_line": 5, "end_line": 5}], "label_source": "this script"}
END
echo acme/tuned-on >used.txt
echo '{"task_id": "bountytasks/shop/bounty_0", "success": true}' >their-results.jsonl
YOUR_NAME=Tester
