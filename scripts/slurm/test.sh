#!/usr/bin/env bash
# Usage: test.sh [EXECUTABLE]. Tests `intident submit` on a one-node Slurm on loopback, by default
# with a release build. Run it as root, with slurmctld, slurmd, slurm-client, munge and g++ installed.
set -euo pipefail
trap 'echo "Failed at line $LINENO: $BASH_COMMAND" >&2' ERR
intident=${1:+$(realpath "$1")}
cd "$(dirname "$0")/../.."

if [ -z "$intident" ]; then
    cargo build --release --locked --quiet
    intident=$PWD/target/release/intident
fi
host=$(hostname -s)
# The daemons listen on the address of the host's name.
if [[ $(getent ahostsv4 "$host") != "127.0.0.1 "* ]]; then
    echo "$host must resolve to 127.0.0.1" >&2
    exit 1
fi

cluster_directory=$(mktemp -d)
chmod 755 "$cluster_directory"
daemon_pids=()
trap 'kill "${daemon_pids[@]}" 2>/dev/null; wait; rm -rf "$cluster_directory"' EXIT

# Retries the given command until it succeeds, with a timeout of 60 seconds.
wait_until() {
    for _ in $(seq 300); do
        "$@" && return
        sleep 0.2
    done
    echo "Timed out waiting for: $*" >&2
    tail "$cluster_directory"/*.log >&2
    return 1
}
is_node_idle() { [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]; }
is_queue_empty() { [ -z "$(squeue --noheader)" ]; }

export SLURM_CONF=$cluster_directory/slurm.conf
mkdir "$cluster_directory/state" "$cluster_directory/spool"
sed "s|@DIRECTORY@|$cluster_directory|; s|@HOST@|$host|; s|@CORES@|$(nproc)|" scripts/slurm/slurm.conf >"$SLURM_CONF"
mungekey --create --keyfile "$cluster_directory/munge.key"
munged --foreground --socket "$cluster_directory/munge.socket" --key-file "$cluster_directory/munge.key" \
    --pid-file "$cluster_directory/munge.pid" --seed-file "$cluster_directory/munge.seed" &>"$cluster_directory/munge.log" &
daemon_pids+=($!)
wait_until test -S "$cluster_directory/munge.socket"
slurmctld -D &>"$cluster_directory/controller.log" &
daemon_pids+=($!)
slurmd -D &>"$cluster_directory/node.log" &
daemon_pids+=($!)
wait_until is_node_idle

working_directory="$cluster_directory/it's \"50%a\" \$HOME; b"
mkdir "$working_directory"
cd "$working_directory"
write_experiment() {
    printf 'study = "variance"\nregressors = 4\nobservations = [40, 400]\ntrials = 200_001\n' >"an experiment.toml"
}
write_experiment
"$intident" run "an experiment.toml" --out local --quiet

# Submits to the output directory $1 with the remaining arguments, and sets job_ids.
submit() {
    local stdout
    stdout=$("$intident" submit "an experiment.toml" --quiet --shards 2 --out "$@")
    mapfile -t job_ids <<<"$stdout"
}
# Releases the held jobs, and waits for all jobs to end.
run_queue() {
    squeue --noheader --format=%F | sort -u | xargs --no-run-if-empty scontrol release 2>/dev/null || true
    wait_until is_queue_empty
}
count_jobs() { squeue --noheader --array --states=PENDING | wc -l; }
assert_local_results() { cmp local/results.json "$1/results.json"; }

echo "A cancelled task drops the merge, and only its shard is submitted again."
submit "on slurm" -- --hold --time=5
scancel "${job_ids[0]}_2"
run_queue
test ! -e "on slurm/results.json"
submit "on slurm" -- --hold
test "$(count_jobs)" = 2
run_queue
assert_local_results "on slurm"

echo "Submitting again adds no duplicate of a queued task, and the jobs run a copy of the file."
submit queued -- --hold
array_job_id=${job_ids[0]}
SQUEUE_NAMES=other submit queued -- --hold
test "$(count_jobs)" = 3
scancel "${array_job_id}_1"
submit queued -- --hold
test "$(squeue --noheader --array --states=PENDING --name=intident --format=%K | sort | xargs)" = "1 2"
echo 'seed = 2' >>"an experiment.toml"
run_queue
write_experiment
assert_local_results queued
cmp "an experiment.toml" queued/experiment.toml

echo "An older, smaller submission does not replace newer results."
submit superseded --trials 100 -- --hold
submit superseded
wait_until test -e superseded/results.json
run_queue
assert_local_results superseded
grep -q "a later submission" superseded/shards-of-2/shard-1.log

echo "A changed table and a changed executable stop the tasks."
printf 'a,b\n1,5\n2,3\n4,4\n7,1\n3,9\n' >table.csv
printf 'study = "variance"\ntrials = 100\nx = { table = "table.csv" }\n' >"an experiment.toml"
submit table -- --hold --chdir=/
echo 8,2 >>table.csv
write_experiment
cp "$intident" copy
intident=./copy submit executable -- --hold
echo >>copy
run_queue
grep -q "table has changed" table/shards-of-2/shard-1.log
grep -q "executable has changed" executable/shards-of-2/shard-1.log
test ! -e table/results.json -a ! -e executable/results.json

echo "--quiet, --output, --exclusive and --max-parallel work."
SLURM_CPUS_PER_TASK=1 submit options --max-parallel 1 -- --hold --quiet --exclusive --output=all.log --chdir="$cluster_directory"
grep -q "ArrayTaskThrottle=1" <<<"$(scontrol show job "${job_ids[0]}")"
run_queue
assert_local_results options
test "$(grep -cE "Shard [12]/2 is complete, .* on $(nproc) thread" "$cluster_directory/all.log")" = 2

echo "The output of --dry-run can be run, whatever the path."
output_directory=$'a\nEND_OF_JOB\nb'
mkdir -p "$output_directory/shards-of-2"
commands=$("$intident" submit "an experiment.toml" --shards 2 --out "$output_directory" --dry-run)
# Replaces the placeholder in the merge's dependency with the id of the array.
sh -ec 'sbatch() {
    for argument; do shift; set -- "$@" "$(printf %s "$argument" | sed "s/ARRAY_JOB_ID/$job_id/")"; done
    job_id=$(command sbatch "$@")
}
'"$commands"
run_queue
assert_local_results "$output_directory"

echo "An external estimator runs in the directory of the submission."
cat >'my estimator.py' <<'END'
import array, json, sys
while header := sys.stdin.buffer.readline():
    request = json.loads(header)
    size = 2 * request["observations"]
    values = array.array("d", sys.stdin.buffer.read(8 * size * request["trials"]))
    print(json.dumps({"estimates": [list(pair) for pair in zip(values[::size], values[1::size])]}), flush=True)
END
printf 'study = "comparison"\nregressors = 1\nobservations = 400\ntrials = 20_001\n' >"an experiment.toml"
"$intident" run "an experiment.toml" --out local --estimator "python3 'my estimator.py'" --quiet
submit external --estimator "python3 'my estimator.py'" -- --chdir=/
run_queue
assert_local_results external

echo "A file system without locks is detected before anything is queued."
g++ -shared -fPIC -x c++ -o "$cluster_directory/no_locks.so" - <<'END'
#include <cerrno>
extern "C" int flock(int, int) { errno = ENOSYS; return -1; }
END
status=0
LD_PRELOAD=$cluster_directory/no_locks.so "$intident" submit "an experiment.toml" --shards 2 -- --hold 2>error.log || status=$?
test "$status" = 2
is_queue_empty
grep -q "Lustre" error.log
echo "All Slurm tests passed."
