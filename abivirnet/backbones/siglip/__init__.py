"""SigLIP's image and text towers."""
