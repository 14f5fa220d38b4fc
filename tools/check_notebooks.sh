#!/usr/bin/env bash
# Run published copies of the last commit's chapters as Colab would: each alone in an empty
# folder, with only torch, matplotlib and a kernel there at first. Name some, or none for all.
# A Chinese copy is named as zh/05_masks.
# With RECORD=1, the printed solutions are the reader's answers, and the outputs are stored.
set -euo pipefail
checkout=$PWD tools=$(command -v python) commit=$(git rev-parse --short=10 HEAD)
work=$(mktemp -d)
export ANNOTATED_TRANSFORMER_ANSWERS=my_answers.py # beside the chapter, not in your home
if [ -n "${RECORD:-}" ]; then export PYTHONSTARTUP=$checkout/book/kernel_start.py; fi
trap 'rm -rf "$work"' EXIT

git init --quiet --bare --initial-branch=main "$work/remote.git"
git -C "$work/remote.git" config receive.shallowUpdate true
git push --quiet "$work/remote.git" HEAD:refs/heads/main
ANNOTATED_TRANSFORMER_REPOSITORY="file://$work/remote.git" python -m book publish "$work/remote.git"
git clone --quiet --branch notebooks "$work/remote.git" "$work/copies"

cd "$work"
python -m venv env
export PATH="$work/env/bin:$PATH"
pip install --quiet --no-compile torch==2.13.0
pip install --quiet --no-compile matplotlib ipykernel nbclient
pip freeze >bare.txt

if [ $# -eq 0 ]; then set -- "$checkout"/nbs/*.ipynb; fi
for chapter in "$@"; do
  chapter=${chapter#"$checkout"/} && chapter=${chapter#nbs/} && chapter=${chapter%.ipynb}
  name=$(basename "$chapter")
  mkdir -p "$chapter"
  cp "copies/$chapter.ipynb" "$chapter"
  if [ -n "${RECORD:-}" ]; then (cd "$checkout" && "$tools" -m book solutions) >"$chapter/my_answers.py"; fi
  (cd "$chapter" && jupyter execute --inplace "$name.ipynb" 2>log) || { cat "$chapter/log"; exit 1; }
  if [ -n "${RECORD:-}" ]; then (cd "$checkout" && "$tools" -m book record "$commit" "$work/$chapter/$name.ipynb"); fi
  pip freeze >now.txt
  test -z "$(grep -vxFf now.txt bare.txt)" # nothing that was there has been replaced
  grep -vxFf bare.txt now.txt | cut -d' ' -f1 | xargs pip uninstall --quiet --yes
  echo "$chapter runs alone"
done
