from .base import Backbone as Backbone
from .googlenet.network import GoogLeNet as GoogLeNet
from .motion.descriptors import motion_descriptors as motion_descriptors
from .siglip.network import SigLIP as SigLIP
