"""The names of SPIR-V's instructions, and of the built-in functions in GLSL.std.450."""

_RUNS = {  # each from the number of its first
    0: "Nop Undef SourceContinued Source SourceExtension Name MemberName String Line",
    10: "Extension ExtInstImport ExtInst",
    14: "MemoryModel EntryPoint ExecutionMode Capability",
    19: """TypeVoid TypeBool TypeInt TypeFloat TypeVector TypeMatrix TypeImage TypeSampler TypeSampledImage
        TypeArray TypeRuntimeArray TypeStruct TypeOpaque TypePointer TypeFunction""",
    41: "ConstantTrue ConstantFalse Constant ConstantComposite ConstantSampler ConstantNull",
    48: "SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantComposite SpecConstantOp",
    54: "Function FunctionParameter FunctionEnd FunctionCall",
    59: """Variable ImageTexelPointer Load Store CopyMemory CopyMemorySized AccessChain InBoundsAccessChain
        PtrAccessChain ArrayLength""",
    71: "Decorate MemberDecorate DecorationGroup GroupDecorate GroupMemberDecorate",
    77: """VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct CompositeExtract
        CompositeInsert CopyObject Transpose""",
    86: """SampledImage ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleDrefImplicitLod
        ImageSampleDrefExplicitLod ImageSampleProjImplicitLod ImageSampleProjExplicitLod
        ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod ImageFetch ImageGather ImageDrefGather
        ImageRead ImageWrite Image ImageQueryFormat ImageQueryOrder ImageQuerySizeLod ImageQuerySize
        ImageQueryLod ImageQueryLevels ImageQuerySamples""",
    109: "ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert QuantizeToF16",
    124: "Bitcast",
    126: """SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem FMod
        VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix
        OuterProduct Dot IAddCarry ISubBorrow UMulExtended SMulExtended""",
    154: "Any All IsNan IsInf",
    164: """LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual INotEqual UGreaterThan
        SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan ULessThanEqual SLessThanEqual
        FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan FOrdGreaterThan
        FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual
        FUnordGreaterThanEqual""",
    194: """ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd Not
        BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount""",
    207: "DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse",
    224: "ControlBarrier MemoryBarrier",
    227: "AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange",
    232: """AtomicIIncrement AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax
        AtomicUMax AtomicAnd AtomicOr AtomicXor""",
    245: """Phi LoopMerge SelectionMerge Label Branch BranchConditional Switch Kill Return ReturnValue
        Unreachable""",
    317: "NoLine",
    400: "CopyLogical",
    4416: "TerminateInvocation",
    5380: "DemoteToHelperInvocation IsHelperInvocation",
}
_BUILT_INS = """Round RoundEven Trunc FAbs SAbs FSign SSign Floor Ceil Fract Radians Degrees Sin Cos Tan Asin
    Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Atan2 Pow Exp Log Exp2 Log2 Sqrt InverseSqrt Determinant
    MatrixInverse Modf ModfStruct FMin UMin SMin FMax UMax SMax FClamp UClamp SClamp FMix IMix Step SmoothStep
    Fma Frexp FrexpStruct Ldexp PackSnorm4x8 PackUnorm4x8 PackSnorm2x16 PackUnorm2x16 PackHalf2x16
    PackDouble2x32 UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16 UnpackSnorm4x8 UnpackUnorm4x8
    UnpackDouble2x32 Length Distance Cross Normalize FaceForward Reflect Refract FindILsb FindSMsb FindUMsb
    InterpolateAtCentroid InterpolateAtSample InterpolateAtOffset NMin NMax NClamp"""

OPCODES = {code: name for first, run in _RUNS.items() for code, name in enumerate(run.split(), first)}
BUILT_INS = dict(enumerate(_BUILT_INS.split(), 1))

NO_RESULT = frozenset(
    """Store CopyMemory CopyMemorySized ImageWrite ControlBarrier MemoryBarrier AtomicStore Branch
    BranchConditional Switch Kill Return ReturnValue Unreachable TerminateInvocation
    DemoteToHelperInvocation""".split()  # noqa: SIM905
)
# How many of the operands are ids, where plain numbers follow them.
LEADING_IDS = {"CompositeExtract": 1, "CompositeInsert": 2, "VectorShuffle": 2, "Load": 1, "Store": 2}
LEADING_IDS |= {"Variable": 0, "Switch": 1, "BranchConditional": 1, "Branch": 0}
