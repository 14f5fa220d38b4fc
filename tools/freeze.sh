#!/usr/bin/env bash
# Print an environment's versions, less those that depend on which build of PyTorch it got.
set -euo pipefail
echo '# Written by `make lock` from dev.in.'
"$1/bin/pip" freeze --exclude-editable | sed 's/+cpu$//' | grep -viE '^(nvidia-|cuda-|triton=)'
