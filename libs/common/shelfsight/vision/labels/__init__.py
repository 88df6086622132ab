"""Reads labelled shelf photos from YOLO, COCO, Label Studio, CVAT and Pascal VOC files."""
