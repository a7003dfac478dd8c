"""Simple bots for `classic`, each built on a different idea, against which house-reader is measured.

They are held out: never tune house-reader on them, or the measurement means nothing.
"""
