"""Print a checksum of each layout's addresses, from its Python formulas or its Triton layout.

The classes follow the definitions in Triton's LinearLayoutConversions.cpp and
gluon/language/_layouts.py. Each gives the element in every slot of the buffer, the
opposite direction to ldsperf's formulas.
"""

import json
import sys


def powers_of_two(*values):
    return all(value > 0 and value & (value - 1) == 0 for value in values)


class SharedLinearLayout:
    def __init__(self, offset_bases):
        self.bases = offset_bases

    def slots(self, rows, cols):
        """Double the buffer by each basis."""
        slots = [(0, 0)]
        for down, across in self.bases:
            slots += [(row ^ down, col ^ across) for row, col in slots]
        assert len(set(slots)) == len(slots) == rows * cols
        return slots


class SwizzledSharedLayout:
    def __init__(self, vec, per_phase, max_phase, order):
        assert order == [1, 0] and powers_of_two(vec, per_phase, max_phase)
        self.shift = lambda row: vec * (row // per_phase % max_phase)

    def slots(self, rows, cols):
        assert powers_of_two(rows, cols)
        bases = [(0, 1 << bit) for bit in range(cols.bit_length() - 1)]
        bases += [(1 << bit, self.shift(1 << bit) % cols) for bit in range(rows.bit_length() - 1)]
        return SharedLinearLayout(bases).slots(rows, cols)


class PaddedSharedLayout:
    def __init__(self, pairs, bases, block_bases, shape):
        assert powers_of_two(*shape, *(n for pair in pairs for n in pair), *(sum(basis) for basis in bases))
        assert len(dict(pairs)) == len(pairs) > 0 and all(0 in basis for basis in bases) and not block_bases
        self.pairs, self.bases, self.shape = pairs, bases, shape

    @classmethod
    def with_identity_for(cls, pairs, shape, order):
        assert order == [1, 0]
        rows, cols = ([1 << bit for bit in range(length.bit_length() - 1)] for length in shape)
        return cls(pairs, [[0, col] for col in cols] + [[row, 0] for row in rows], [], shape)

    def slots(self, rows, cols):
        assert self.shape == [rows, cols]
        slots = []
        for count, element in enumerate(SharedLinearLayout(self.bases).slots(rows, cols), 1):
            slots.append(element)
            slots += [None] * sum(pad for interval, pad in self.pairs if count % interval == 0)
        return slots


def from_triton(tile, elements):
    slots = eval(tile["layout"]["triton"]).slots(tile["rows"], tile["cols"])
    assert (len(slots) - len(elements)) * tile["element_bytes"] == tile["layout"]["extra_bytes"]
    index = {element: slot for slot, element in enumerate(slots)}
    return [index[element] * tile["element_bytes"] for element in elements]


def from_python(tile, elements):
    address = eval("lambda row, col: " + tile["layout"]["address_python"])
    inverse = eval("lambda offset: ({row}, {col})".format(**tile["layout"]["inverse_python"]))
    addresses = [address(*element) for element in elements]
    assert [inverse(offset) for offset in addresses] == elements
    return addresses


for tile in json.load(sys.stdin):
    elements = [(row, col) for row in range(tile["rows"]) for col in range(tile["cols"])]
    checksum = 0
    for offset in {"python": from_python, "triton": from_triton}[sys.argv[1]](tile, elements):
        checksum = (checksum * 1000003 + offset) % (2**31 - 1)
    print(checksum)
