#!/usr/bin/env bash
# Install the checkout beside other versions than the locked ones, and run it there:
#   colab   Python 3.13 and torch 2.11, and the newest of all else
#   lowest  the lowest version of everything that pyproject.toml allows
set -euo pipefail
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export ANNOTATED_TRANSFORMER_OFFLINE=1
extras=ctranslate2,marian,onnx,tables,tensorboard

if [ $# -eq 0 ]; then set -- colab lowest; fi
for versions in "$@"; do
  mkdir "$work/$versions" && cd "$work/$versions"
  case $versions in
    colab) python=$PYTHON313 && echo "torch==2.11.*" >pins.txt ;;
    lowest)
      python=$PYTHON
      sed -n '/^dependencies/,/^\[project.scripts/p' "$checkout/pyproject.toml" |
        grep -oE '[a-z0-9]+>=[0-9.]+' | sed 's/>=/==/' >pins.txt
      ;;
    *) echo "The versions are colab and lowest, not $versions" >&2 && exit 2 ;;
  esac
  "$python" -m venv env || { echo "Name your Python with PYTHON= and PYTHON313=" >&2 && exit 2; }
  env/bin/pip install --quiet -c pins.txt "$checkout[$extras]" ipykernel nbclient pytest
  env/bin/python --version
  env/bin/pip freeze | grep -iE "^(torch|numpy|$(cut -d= -f1 pins.txt | paste -sd'|'))==" | paste -sd' '

  run() { env/bin/annotated-transformer "$@" 2>log || { cat log >&2 && exit 1; }; }
  run train lab --out run --steps 200 --set layers=1 --set d_model=48 --set batch_tokens=512 \
    --set warmup=20 --set lr=0.01 --tensorboard
  run translate --model run "The dog sleeps." | grep Hund
  run translate "Where is the station?" | grep Bahnhof
  run translate "Mr. Smith is here. I am tired." | grep müde
  run evaluate lab:test --model run | grep BLEU
  run attention "A dog runs." --out view.png
  env/bin/python -c '
import openpyxl, pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.table({"en": ["A dog."], "de": ["Ein Hund."]}), "a.parquet")
book = openpyxl.Workbook(); book.active.append(["A dog.", "Ein Hund."]); book.save("a.xlsx")'
  for table in a.parquet a.xlsx; do run inspect --pairs "$table" | grep Hund; done
  for format in ctranslate2 marian onnx; do run export --model run --to "$format" --out "$format"; done
  ls ctranslate2/model.bin marian/model.safetensors onnx/decoder.onnx

  for chapter in 09_transformer 14_loop 51_listings; do
    cp "$checkout/nbs/$chapter.ipynb" .
    ANNOTATED_TRANSFORMER_ANSWERS=my_answers.py PATH="$PWD/env/bin:$PATH" \
      jupyter execute "$chapter.ipynb" 2>log || { cat log && exit 1; }
    echo "$chapter runs"
  done
  PYTHONPATH=$checkout env/bin/python -m benchmarks.gpu_report --device cpu --out report --only capstone
  echo "$versions works"
done
