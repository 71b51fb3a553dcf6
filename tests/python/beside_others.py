"""For an installed wheel: it bundles its libraries, and works beside others in any import order.

python beside_others.py [torch]
"""

import itertools
import subprocess
import sys

USES = {
    "infer": "from infer import __main__ as m, caffe; m.demo(); caffe.io.caffe_pb2.LabelMap()",
    "cv2": "import cv2, numpy; assert cv2.imencode('.png', numpy.zeros((2, 2), 'u1'))[0]",
    "protobuf": "from google.protobuf.any_pb2 import Any; assert Any(type_url='a').ByteSize() == 3",
    "torch": "import torch; assert (torch.ones(9, 9) @ torch.ones(9, 9)).sum() == 729",
}
BUNDLED = """
import infer
maps = {line.split()[-1] for line in open("/proc/self/maps")}
assert any("libinfer.libs/libexif" in path for path in maps)
for library in "libprotobuf", "libglog", "libfmt", "libhwy":  # A portable wheel has them linked in.
    found = [path for path in maps if library in path]
    assert all("libinfer.libs" in path for path in found), (library, found)
"""

subprocess.run([sys.executable, "-c", BUNDLED], check=True)
for order in itertools.permutations(["infer", "cv2", "protobuf", *sys.argv[1:]]):
    code = "\n".join([USES[name] for name in order] * 2)
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.count('1.0000 - "Sneaker"') == 2, order
print("works in every import order")
