"""Whole programs in plain NumPy style, written with no JIT in mind."""

from bench.programs.plain import algebra, fields, learning, statistics

PROGRAMS = fields.PROGRAMS | algebra.PROGRAMS | statistics.PROGRAMS | learning.PROGRAMS
