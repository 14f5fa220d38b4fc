"""Reading other people's checkpoints into the layers that `today` builds."""
