"""A one-stage detector with the layers and sizes of YOLO11n. Its weights are random."""

import torch
from torch import Tensor, nn

CLASSES = 80
# Each side of a box is a distribution over this many distances.
BINS = 16
STRIDES = (8, 16, 32)


def _unit(
    inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.SiLU())


def _linear_unit(inputs: int, outputs: int, size: int = 1, groups: int = 1) -> nn.Module:
    return _unit(inputs, outputs, size, groups=groups)[:-1]


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def _bottleneck(width: int, inner: int) -> nn.Module:
    return Residual(_unit(width, inner, 3), _unit(inner, width, 3))


class TwoPaths(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        half = width // 2
        self.long = nn.Sequential(_unit(width, half), *(_bottleneck(half, half) for _ in range(2)))
        self.short = _unit(width, half)
        self.join = _unit(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return self.join(torch.cat([self.long(x), self.short(x)], 1))


class Stage(nn.Module):
    """Splits its channels in two, and joins both halves with a block's result for the second."""

    def __init__(self, inputs: int, outputs: int, half: int, *, is_deep: bool = False) -> None:
        super().__init__()
        self.spread = _unit(inputs, 2 * half)
        self.block = TwoPaths(half) if is_deep else _bottleneck(half, half // 2)
        self.join = _unit(3 * half, outputs)

    def forward(self, x: Tensor) -> Tensor:
        first, second = self.spread(x).chunk(2, 1)
        return self.join(torch.cat([first, second, self.block(second)], 1))


class PoolPyramid(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = _unit(width, width // 2)
        self.pool = nn.MaxPool2d(5, 1, 2)
        self.join = _unit(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        levels = [self.narrow(x)]
        for _ in range(3):
            levels.append(self.pool(levels[-1]))
        return self.join(torch.cat(levels, 1))


class PixelAttention(nn.Module):
    HEADS = 2
    KEY = 32
    VALUE = 64

    def __init__(self) -> None:
        super().__init__()
        width = self.HEADS * self.VALUE
        self.project = _linear_unit(width, self.HEADS * (2 * self.KEY + self.VALUE))
        self.position = _linear_unit(width, width, 3, groups=width)
        self.finish = _linear_unit(width, width)

    def forward(self, x: Tensor) -> Tensor:
        batch, width, rows, columns = x.shape
        heads = self.project(x).view(batch, self.HEADS, -1, rows * columns)
        queries, keys, values = heads.split([self.KEY, self.KEY, self.VALUE], 2)
        weights = (queries.transpose(2, 3) @ keys * self.KEY**-0.5).softmax(3)
        mixed = (values @ weights.transpose(2, 3)).view(batch, width, rows, columns)
        return self.finish(mixed + self.position(values.reshape(batch, width, rows, columns)))


class AttentionStage(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        half = width // 2
        self.spread = _unit(width, width)
        self.block = nn.Sequential(
            Residual(PixelAttention()), Residual(_unit(half, width), _linear_unit(width, half))
        )
        self.join = _unit(width, width)

    def forward(self, x: Tensor) -> Tensor:
        first, second = self.spread(x).chunk(2, 1)
        return self.join(torch.cat([first, self.block(second)], 1))


class Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        sides = 4 * BINS
        self.boxes = nn.Sequential(
            _unit(width, sides, 3), _unit(sides, sides, 3), nn.Conv2d(sides, sides, 1)
        )
        self.classes = nn.Sequential(
            _unit(width, width, 3, groups=width),
            _unit(width, CLASSES),
            _unit(CLASSES, CLASSES, 3, groups=CLASSES),
            _unit(CLASSES, CLASSES),
            nn.Conv2d(CLASSES, CLASSES, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.boxes(x), self.classes(x)], 1).flatten(2)


class Detector(nn.Module):
    """Gives [batch, 4 + classes, cells]: each box's centre and size in pixels, then its scores."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.to_eighth = nn.Sequential(
            _unit(3, 16, 3, 2),
            _unit(16, 32, 3, 2),
            Stage(32, 64, 16),
            _unit(64, 64, 3, 2),
            Stage(64, 128, 32),
        )
        self.to_sixteenth = nn.Sequential(_unit(128, 128, 3, 2), Stage(128, 128, 64, is_deep=True))
        self.to_coarsest = nn.Sequential(
            _unit(128, 256, 3, 2),
            Stage(256, 256, 128, is_deep=True),
            PoolPyramid(256),
            AttentionStage(256),
        )
        self.upsample = nn.Upsample(scale_factor=2)
        self.rising = nn.ModuleList([Stage(384, 128, 64), Stage(256, 64, 32)])
        self.halving = nn.ModuleList([_unit(64, 64, 3, 2), _unit(128, 128, 3, 2)])
        self.falling = nn.ModuleList([Stage(192, 128, 64), Stage(384, 256, 128, is_deep=True)])
        self.heads = nn.ModuleList(map(Head, (64, 128, 256)))
        self.expectation = nn.Conv2d(BINS, 1, 1, bias=False)
        self.expectation.weight.data[0, :, 0, 0] = torch.arange(BINS)
        axes = [torch.arange(side // stride) + 0.5 for stride in STRIDES]
        centres = [torch.cartesian_prod(axis, axis).flip(1) for axis in axes]
        strides = [torch.full((len(c),), float(s)) for c, s in zip(centres, STRIDES, strict=True)]
        self.centres = nn.Buffer(torch.cat(centres).T.contiguous())
        self.strides = nn.Buffer(torch.cat(strides))

    def forward(self, image: Tensor) -> Tensor:
        eighth = self.to_eighth(image)
        sixteenth = self.to_sixteenth(eighth)
        coarsest = self.to_coarsest(sixteenth)
        middle = self.rising[0](torch.cat([self.upsample(coarsest), sixteenth], 1))
        maps = [self.rising[1](torch.cat([self.upsample(middle), eighth], 1))]
        for halve, stage, beside in zip(
            self.halving, self.falling, (middle, coarsest), strict=True
        ):
            maps.append(stage(torch.cat([halve(maps[-1]), beside], 1)))
        cells = torch.cat([head(x) for head, x in zip(self.heads, maps, strict=True)], 2)
        sides, scores = cells.split([4 * BINS, CLASSES], 1)
        odds = sides.unflatten(1, (4, BINS)).transpose(1, 2).softmax(1)
        before, after = self.expectation(odds).flatten(1, 2).chunk(2, 1)
        low, high = self.centres - before, self.centres + after
        boxes = torch.cat([(low + high) / 2, high - low], 1) * self.strides
        return torch.cat([boxes, scores.sigmoid()], 1)
