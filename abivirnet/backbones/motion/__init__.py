"""Yao's motion stream: descriptors of gradients and flow, and a 3-D ConvNet over them."""
