"""``python -m sclib`` is the ``sclib`` command."""

from sclib.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
