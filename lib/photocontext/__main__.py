"""`python -m photocontext`, which is how torchrun and `accelerate launch` start it."""

from photocontext.cli import main

main()
