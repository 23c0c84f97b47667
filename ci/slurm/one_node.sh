#!/usr/bin/env bash
# Tries the job array out on a Slurm of this machine alone, which lasts as long as this script.
# usage, as root: ci/slurm/one_node.sh FOLDER STACK|TIER...
# With SUBMIT=sweep.sh, the arguments are that script's.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
((EUID == 0)) || { echo "slurmd needs root" >&2; exit 2; }
(($# >= 2)) || { echo "usage: ci/slurm/one_node.sh FOLDER STACK|TIER..." >&2; exit 2; }
"$here/../bootstrap.sh" packages munge slurm-client slurmctld slurmd

state=$(mktemp --directory)
daemons=()
trap 'scancel --me 2>/dev/null; kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$state"' EXIT
chmod 755 "$state"
mkdir "$state/controller" "$state/node"
node=$(hostname --short)
export SLURM_CONF=$state/slurm.conf
# Ports, key and state are its own, so a Slurm that is already on this machine is left alone.
cat >"$SLURM_CONF" <<END
ClusterName=perfrepro
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=local Nodes=ALL Default=YES State=UP
END

mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munged.pid" --seed-file "$state/munged.seed" 2>"$state/munged.log" &
daemons+=($!)
sleep 1
slurmctld -D 2>"$state/slurmctld.log" &
daemons+=($!)
slurmd -D 2>"$state/slurmd.log" &
daemons+=($!)
for ((tries = 0; tries < 30; ++tries)); do
  [[ $(sinfo --noheader --format %T 2>/dev/null) == idle ]] && break
  sleep 1
done
((tries < 30)) || { tail "$state"/*.log >&2; echo "Slurm did not start" >&2; exit 3; }

"$here/${SUBMIT:-submit.sh}" "$@"
while [[ -n $(squeue --noheader) ]]; do sleep 2; done
cat "$1/merge.log"
[[ $(squeue --noheader --states all --name perfrepro-merge --format %T) == COMPLETED ]]
