"""Each step from settings to results. These modules import Keras only inside the functions that need it."""
