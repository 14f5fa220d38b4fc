#!/usr/bin/env bash
# Install the package as a user would, from a wheel and from a git URL, then train and translate.
set -euo pipefail
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export ANNOTATED_TRANSFORMER_OFFLINE=1

python -m build --wheel --outdir "$work" . >/dev/null
cd "$work"
python -m venv env
env/bin/pip install --quiet --no-compile torch==2.13.0
torch=$(env/bin/pip freeze | grep '^torch==')

for origin in "$work"/*.whl "git+file://$checkout"; do
  env/bin/pip install --quiet --no-compile "$origin"
  test "$(env/bin/pip freeze | grep '^torch==')" = "$torch" # the torch that was there is kept
  if env/bin/pip freeze | grep -iE '^(nbdev|jupyter|ipython|ipykernel)'; then exit 1; fi
  env/bin/annotated-transformer train lab --out run --steps 200 --set layers=1 --set d_model=48 \
    --set batch_tokens=512 --set warmup=20 --set lr=0.01 2>train.log || { cat train.log; exit 1; }
  env/bin/annotated-transformer translate --model run "The dog sleeps." | grep Hund
  env/bin/annotated-transformer translate "Where is the station?" | grep Bahnhof
  env/bin/annotated-transformer translate --model tatoeba-zh-en "我喜欢狗。" | grep dog
  env/bin/annotated-transformer attention "A dog runs." --out run/view.html
  rm -r run
  env/bin/pip uninstall --quiet --yes annotated-transformer
done

# The exporters' libraries are large, so they come from the development environment.
pip install --quiet --no-compile --no-deps --target wheel ./*.whl
export PYTHONPATH=$work/wheel
python -c 'import annotated_transformer as at; print(at.__file__)' | grep "^$work/wheel"
for format in ctranslate2 marian onnx; do
  python -m annotated_transformer export --model tatoeba-zh-en --to "$format" --out "$format"
done
ls ctranslate2/model.bin marian/model.safetensors onnx/decoder.onnx
