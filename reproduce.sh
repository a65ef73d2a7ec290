#!/usr/bin/env bash
# ./reproduce.sh [OPTIONS] [NAME...]   run the notebooks (see --help)
# ./reproduce.sh test [PYTEST ARGS]    run the linter, the type checker and the tests
set -euo pipefail
root="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"

# An active environment suits if this checkout is installed in it, with the tools that we call.
suits() {
    "$1" -I - "$root" 2>/dev/null <<'PYTHON'
import sys
from importlib.util import find_spec
from pathlib import Path

here = Path(find_spec("sclib").origin).resolve().parents[1] == Path(sys.argv[1]).resolve()
sys.exit(not (here and all(map(find_spec, ["numba", "papermill", "ruff", "mypy", "pytest"]))))
PYTHON
}

python="${PYTHON:-python3}"
if ! suits "$python"; then
    venv="$root/.venv"
    # The stamp is written last, so an interrupted or outdated installation is done again.
    wanted="$root $(cat "$root/requirements.lock" "$root/pyproject.toml" | cksum)"
    if [[ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ]]; then
        if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "sclib needs Python 3.11 or later: set PYTHON to one." >&2
            exit 2
        fi
        echo "Installing into $venv (once; a few minutes)." >&2
        [[ -x "$venv/bin/pip" ]] || "$python" -m venv "$venv"
        "$venv/bin/python" -m pip install --quiet --constraint "$root/requirements.lock" \
            --editable "$root[test]"
        echo "$wanted" >"$venv/installed"
    fi
    python="$venv/bin/python"
fi

if [[ "${1:-}" == test ]]; then
    shift
    if [[ -d "${SCLIB_DATA:-}" ]]; then SCLIB_DATA="$(cd "$SCLIB_DATA" && pwd)"; fi
    cd "$root"
    "$python" -m ruff check .
    "$python" -m ruff format --check .
    "$python" -m mypy
    exec "$python" -m pytest "$@"
fi
exec "$python" -m sclib reproduce "$@"
