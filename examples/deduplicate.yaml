# A K loop that reads one tile of an LDS buffer twice, and multiplies the two copies.
control:
  nextIndex: 14
  elements:
    - {id: 1, type: Node.Kernel}
    - {id: 2, type: Node.ForLoopOp, loopName: KLoop}
    - {id: 3, type: Node.SetCoordinate, value: {type: LiteralValue.UInt32, dataType: UInt32, value: 0}, valueStr: "0:U32"}
    - {id: 4, type: Node.LoadLDSTile}
    - {id: 5, type: Node.SetCoordinate, value: {type: LiteralValue.UInt32, dataType: UInt32, value: 0}, valueStr: "0:U32"}
    - {id: 6, type: Node.LoadLDSTile}
    - {id: 7, type: Node.Multiply, scaleA: None, scaleB: None}
    - {id: 8, type: Edge.Body}
    - {id: 9, type: Edge.Body}
    - {id: 10, type: Edge.Body}
    - {id: 11, type: Edge.Sequence}
    - {id: 12, type: Edge.Body}
    - {id: 13, type: Edge.Sequence}
  incidence:
    # The kernel contains the loop, which contains 3, which contains load 4.
    - {src: 1, dst: 8, edgeOrder: 0}
    - {src: 8, dst: 2, edgeOrder: 0}
    - {src: 2, dst: 9, edgeOrder: 0}
    - {src: 9, dst: 3, edgeOrder: 0}
    - {src: 3, dst: 10, edgeOrder: 0}
    - {src: 10, dst: 4, edgeOrder: 0}
    # Then comes 5, which contains load 6.
    - {src: 3, dst: 11, edgeOrder: 0}
    - {src: 11, dst: 5, edgeOrder: 0}
    - {src: 5, dst: 12, edgeOrder: 0}
    - {src: 12, dst: 6, edgeOrder: 0}
    # Then comes the product.
    - {src: 5, dst: 13, edgeOrder: 0}
    - {src: 13, dst: 7, edgeOrder: 0}
coordinates:
  nextIndex: 7
  elements:
    - {id: 1, type: Node.Unroll}
    - {id: 2, type: Node.LDS}
    - {id: 3, type: Node.MacroTile}
    - {id: 4, type: Node.MacroTile}
    - {id: 5, type: Node.MacroTile}
    - {id: 6, type: Edge.DataFlow.Duplicate}
  incidence:
    # Tile 4 is a copy of tile 3.
    - {src: 4, dst: 6, edgeOrder: 0}
    - {src: 6, dst: 3, edgeOrder: 0}
mapper:
  connections:
    - {control: 3, coordinate: 1, connection: {type: TypeAndSubDimension, id: Unroll, subdimension: 0}}
    - {control: 4, coordinate: 2, connection: {type: TypeAndSubDimension, id: LDS, subdimension: 0}}
    - {control: 4, coordinate: 3, connection: {type: TypeAndSubDimension, id: MacroTile, subdimension: 0}}
    - {control: 5, coordinate: 1, connection: {type: TypeAndSubDimension, id: Unroll, subdimension: 0}}
    - {control: 6, coordinate: 2, connection: {type: TypeAndSubDimension, id: LDS, subdimension: 0}}
    - {control: 6, coordinate: 4, connection: {type: TypeAndSubDimension, id: MacroTile, subdimension: 0}}
    - {control: 7, coordinate: 3, connection: {type: TypeAndNaryArgument, id: MacroTile, argument: LHS}}
    - {control: 7, coordinate: 4, connection: {type: TypeAndNaryArgument, id: MacroTile, argument: RHS}}
    - {control: 7, coordinate: 5, connection: {type: TypeAndNaryArgument, id: MacroTile, argument: DEST}}
