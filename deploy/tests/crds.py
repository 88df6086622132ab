"""Stand-ins for the operators' own definitions, with only the fields that the chart uses, from their API references."""

TEXT, COUNT = {"type": "string"}, {"type": "integer"}
TEXTS = {"type": "object", "additionalProperties": TEXT}


def fields(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def list_of(item):
    return {"type": "array", "items": item}


def definition(group, version, kind, spec):
    plural, schema = f"{kind.lower()}s", {"openAPIV3Schema": fields("spec", spec=spec)}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


_ENDPOINT = fields(
    port=TEXT,
    interval=TEXT,
    authorization=fields(credentials=fields("key", name=TEXT, key=TEXT)),
    relabelings=list_of(fields(action=TEXT, targetLabel=TEXT, replacement=TEXT)),
)
_RULE = fields("expr", alert=TEXT, expr=TEXT, labels=TEXTS, annotations=TEXTS, **{"for": TEXT})
_SCALER = fields(
    "scaleTargetRef",
    "triggers",
    scaleTargetRef=fields("name", name=TEXT),
    minReplicaCount=COUNT,
    maxReplicaCount=COUNT,
    triggers=list_of(fields("type", "metadata", type=TEXT, metadata=TEXTS)),
)
_MONITOR = fields("selector", "endpoints", selector=fields(matchLabels=TEXTS), endpoints=list_of(_ENDPOINT))
_RULES = fields(groups=list_of(fields("name", name=TEXT, rules=list_of(_RULE))))

DEFINITIONS = [
    definition("monitoring.coreos.com", "v1", "ServiceMonitor", _MONITOR),
    definition("monitoring.coreos.com", "v1", "PrometheusRule", _RULES),
    definition("keda.sh", "v1alpha1", "ScaledObject", _SCALER),
]
