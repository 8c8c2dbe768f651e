from . import files as files, interop as interop
from ._core.saving import load as load, save as save
from ._kernels import simd_level as simd_level
from .descriptors.base import Descriptor as Descriptor
from .descriptors.contrast import ContrastHistograms as ContrastHistograms
from .descriptors.features import LocalFeatures as LocalFeatures
from .descriptors.fourier import FourierHistograms as FourierHistograms
from .descriptors.histograms import Histograms as Histograms
from .descriptors.intensity import IntensityHistograms as IntensityHistograms
from .descriptors.objects import object_table as object_table
from .descriptors.pyramid import Pyramid as Pyramid
from .descriptors.ranking import RankingLabels as RankingLabels
from .descriptors.ranks import ranking_labels as ranking_labels
from .descriptors.volumes import LBPTOP as LBPTOP
from .detection.cropper import FaceCropper as FaceCropper
from .detection.detector import CascadeDetector as CascadeDetector, face_detector as face_detector
from .detection.faces import crop_faces as crop_faces, detect_faces as detect_faces
from .files import read_array as read_array, read_image as read_image, scan_folder as scan_folder
from .filters.gabor import GaborBank as GaborBank
from .learning.discriminant import KernelDiscriminant as KernelDiscriminant
from .learning.thresholds import threshold_for as threshold_for
from .learning.whitening import Whitening as Whitening
from .maps.prediction import predict_map as predict_map
from .matching.distances import chi2_distances as chi2_distances, windowed_chi2 as windowed_chi2
from .matching.keypoint import KeypointClassifier as KeypointClassifier
from .matching.nearest import NearestNeighborClassifier as NearestNeighborClassifier
from .matching.window_vote import WindowVoteClassifier as WindowVoteClassifier
from .models.faces.embedder import FaceEmbedder as FaceEmbedder, same_person as same_person
from .models.faces.recognizer import FaceRecognizer as FaceRecognizer
from .models.texture.classifier import TextureClassifier as TextureClassifier
from .models.texture.defects import DefectDetector as DefectDetector
from .models.texture.segmenter import TextureSegmenter as TextureSegmenter
from .operators.base import Operator as Operator
from .operators.binary import LBP as LBP
from .operators.center_symmetric import CenterSymmetricLBP as CenterSymmetricLBP
from .operators.completed import CompletedLBP as CompletedLBP
from .operators.contrast import LocalContrast as LocalContrast, LocalVariance as LocalVariance
from .operators.derivative import LDP as LDP
from .operators.edges import EdgeLBP as EdgeLBP
from .operators.functions import lbp as lbp, local_contrast as local_contrast
from .operators.gabor_binary import GaborLBP as GaborLBP
from .operators.graded import GradedLBP as GradedLBP
from .operators.median import MedianRobustLBP as MedianRobustLBP
from .operators.multi_block import MultiBlockLBP as MultiBlockLBP
from .operators.phase import LPQ as LPQ
from .operators.spherical import SphericalLBP as SphericalLBP
from .operators.ternary import LTP as LTP
from .preprocessing.aligner import TemplateAligner as TemplateAligner
from .preprocessing.coherence import Coherence as Coherence
from .preprocessing.color import ConvertColor as ConvertColor
from .preprocessing.equalize import Equalize as Equalize
from .preprocessing.geometry import Crop as Crop, Resize as Resize
from .preprocessing.pose import PoseAligner as PoseAligner
from .preprocessing.tan_triggs import TanTriggs as TanTriggs
from .preprocessing.unit_scale import UnitScale as UnitScale
from .regions.base import Regions as Regions
from .regions.fiducial import fiducial_points as fiducial_points
from .regions.fixed import Grid as Grid, Windows as Windows
from .regions.keypoints import GaborKeypoints as GaborKeypoints
from .regions.soft import SoftGrid as SoftGrid

__version__: str
