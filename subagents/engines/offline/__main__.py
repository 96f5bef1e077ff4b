"""Fetches the sentence encoder from the model hub, unless it is already at hand."""

import os
import sys

from . import encoder

if not os.environ.get("CASEWORK_ENCODER"):
    try:
        print(f"The offline engine's sentence encoder is in {encoder.fetch()}")
    except Exception as error:  # The hub's client raises many sorts.
        sys.exit(f"Could not fetch {encoder.MODEL}, so the offline engine will count words: {error}")
