"""The papers that a draft of the methods may cite."""

CCR, TRI_AI = "Bain et al. 2019", "Guo et al. 2020"
EXACT_INTERVALS, CLUSTERED_INTERVALS = "Clopper and Pearson 1934", "Korn and Graubard 1998"
DINOV2, RESNET, FASTER_RCNN, SSD = "Oquab et al. 2024", "He et al. 2016", "Ren et al. 2015", "Liu et al. 2016"
REFERENCES = {
    CCR: "Bain M, Nagrani A, Schofield D, Zisserman A (2019). Count, Crop and Recognise: fine-grained recognition in "
    "the wild. IEEE/CVF International Conference on Computer Vision Workshops.",
    EXACT_INTERVALS: "Clopper CJ, Pearson ES (1934). The use of confidence or fiducial limits illustrated in the case "
    "of the binomial. Biometrika 26: 404-413.",
    TRI_AI: "Guo S, Xu P, Miao Q, et al. (2020). Automatic identification of individual primates with deep learning "
    "techniques. iScience 23: 101412.",
    RESNET: "He K, Zhang X, Ren S, Sun J (2016). Deep residual learning for image recognition. IEEE Conference on "
    "Computer Vision and Pattern Recognition: 770-778.",
    CLUSTERED_INTERVALS: "Korn EL, Graubard BI (1998). Confidence intervals for proportions with small expected number "
    "of positive counts estimated from survey data. Survey Methodology 24: 193-201.",
    SSD: "Liu W, Anguelov D, Erhan D, et al. (2016). SSD: single shot multibox detector. European Conference on "
    "Computer Vision: 21-37.",
    DINOV2: "Oquab M, Darcet T, Moutakanni T, et al. (2024). DINOv2: learning robust visual features without "
    "supervision. Transactions on Machine Learning Research.",
    FASTER_RCNN: "Ren S, He K, Girshick R, Sun J (2015). Faster R-CNN: towards real-time object detection with region "
    "proposal networks. Advances in Neural Information Processing Systems: 91-99.",
}


def backbone_cited(name: str) -> str:
    paper = DINOV2 if "dinov2" in name else RESNET if name.startswith("resnet") else None
    return f"{name}, {paper}" if paper else name


def references_in(text: str) -> list[str]:
    return [reference for key, reference in REFERENCES.items() if key in text]
