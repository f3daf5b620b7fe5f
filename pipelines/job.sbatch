#!/bin/bash
# A Slurm job that requeues itself until its run ends. `treefall slurm` prints one made to measure.
#
#   sbatch [--partition=... --time=...] job.sbatch PIPELINE.yaml RUN_DIRECTORY [MORE FLAGS FOR treefall run]
#
#SBATCH --job-name=treefall
#SBATCH --time=24:00:00
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --gres=gpu:1
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# A job that was submitted from within another inherits these, which describe that other and would mislead srun.
unset SLURM_STEP_NUM_TASKS SLURM_STEP_GPUS SLURM_PTY_PORT PMI_SIZE PMI_RANK PMIX_RANK
unset SLURM_MEM_PER_{CPU,GPU,NODE} SLURM_CPU_BIND{,_LIST,_TYPE,_VERBOSE}
export SLURM_EXPORT_ENV=ALL # srun passes on what is set here, even after sbatch --export=NONE

output=${2:?usage: sbatch job.sbatch PIPELINE.yaml RUN_DIRECTORY [FLAGS]}
command=("${TREEFALL:-treefall}" run "$1" "${@:3}")

if [[ " ${*:3} " == *" --fresh "* ]]; then
  echo "--fresh would start every requeued job anew: move the earlier run away instead" >&2
  exit 2
fi

# From here on nothing needs editing.

# One task of an array has the array's own number, which to Slurm's commands means all of them.
id=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
id=${id:-$SLURM_JOB_ID}

# treefall stops ahead of the job's end by itself. Slurm's USR1 is a second line of defence.
job() { SLURM_TIME_FORMAT=%s squeue --noheader --jobs "$id" --format "$1" 2>/dev/null; }
end=$(job %e)
if [[ $end =~ ^[0-9]+$ ]]; then export SLURM_JOB_END_TIME=$end; fi

# A STOP file also holds for the jobs of a chain that were waiting by then.
submitted=$(job %V)
if [[ $submitted =~ ^[0-9]+$ && -e $output/STOPPED ]] && (($(date -r "$output/STOPPED" +%s) > submitted)); then
  echo "$output was stopped after this job was submitted: submit another to go on" >&2
  exit 75
fi

# Pre-emption with a grace time warns only a job's steps, so one rank is a step too.
if [[ ${command[0]} != srun ]] && command -v srun >/dev/null; then
  command=(srun --nodes=1 --ntasks=1 --cpus-per-task "${SLURM_CPUS_PER_TASK:-1}" "${command[@]}")
fi

# A trap runs only while bash waits for a background process, and then it cuts the wait short.
# Both pass on USR1, since srun answers TERM by killing its ranks.
pid='' interrupted='' cancelled=''
trap 'interrupted=yes; kill -USR1 "$pid" 2>/dev/null' USR1
trap 'interrupted=yes cancelled=yes; kill -USR1 "$pid" 2>/dev/null' TERM INT
"${command[@]}" --output "$output" &
pid=$!
while interrupted=''; wait "$pid"; status=$?; [[ $interrupted ]]; do :; done

# 75: stopped early, with a good checkpoint. Never requeue what was cancelled, or stopped by its STOP file.
if ((status == 75)) && [[ ! -e $output/STOPPED && $(job %T) != @(CANCELLED|COMPLETING) && ! $cancelled ]]; then
  for _ in {1..10}; do
    [[ $cancelled ]] || refusal=$(scontrol requeue "$id" 2>&1) && break
    echo "$refusal" >&2
    if [[ $refusal == *@(disabled|denied)* ]]; then
      echo "This job may not be requeued. Submit it again to go on" >&2
      break
    fi
    sleep 30 # the controller may be restarting
  done
fi
exit "$status"
