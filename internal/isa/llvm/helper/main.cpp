// Answers questions about AMDGPU instructions from LLVM's own tables and assembler.
//
//   helper CPU FEATURES samples    describes one instruction for each encodable opcode, valid on this CPU or not
//   helper CPU FEATURES facts      assembles each line of stdin, and prints what LLVM knows of the instruction
//   helper CPU FEATURES opcodes    likewise, but prints only the opcode and the text, which is faster
//
// A line that does not assemble gives "!" and the assembler's complaint.

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

#include <functional>
#include <map>

using namespace llvm;

extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTargetMC();
extern "C" void LLVMInitializeAMDGPUAsmParser();

// LLVM installs the library that defines these, but not their header.
namespace llvm::AMDGPU {
int getMCOpcode(uint16_t Pseudo, unsigned EncodingFamily);
bool getMAIIsDGEMM(unsigned Pseudo);
bool getMAIIsGFX940XDL(unsigned Pseudo);
bool getWMMAIsXDL(unsigned Pseudo);
} // namespace llvm::AMDGPU

namespace {

const Triple TheTriple("amdgcn-amd-amdhsa");
const MCTargetOptions Options;
const Target *TheTarget;
const MCRegisterInfo *Registers;
const MCInstrInfo *Opcodes;
const MCAsmInfo *Syntax;
const MCSubtargetInfo *GPU;
MCInstPrinter *Printer;

std::string print(const MCInst &Inst) {
  std::string Text;
  raw_string_ostream Stream(Text);
  Printer->printInst(&Inst, 0, "", *GPU, Stream);
  return StringRef(Text).trim().str();
}

// The compiler works on pseudo opcodes, which are the same on every GPU, and turns each into a real one last.
const std::map<unsigned, unsigned> &pseudoOfReal() {
  static const auto Table = [] {
    const unsigned EncodingFamilies = 15;
    std::map<unsigned, unsigned> Table;
    for (unsigned Pseudo = 0; Pseudo < Opcodes->getNumOpcodes(); Pseudo++)
      for (unsigned Family = 0; Family < EncodingFamilies && Opcodes->get(Pseudo).isPseudo(); Family++)
        if (int Real = AMDGPU::getMCOpcode(Pseudo, Family); Real > 0 && Real < int(Opcodes->getNumOpcodes()))
          Table.emplace(Real, Pseudo);
    // Before gfx9 every LDS instruction read m0. Those that no longer do have a second pseudo opcode.
    std::map<StringRef, unsigned> ByName;
    for (unsigned Opcode = 0; Opcode < Opcodes->getNumOpcodes(); Opcode++)
      ByName[Opcodes->getName(Opcode)] = Opcode;
    for (auto &[Real, Pseudo] : Table)
      if (auto Name = Opcodes->getName(Pseudo); Name.starts_with("DS_"))
        if (auto Later = ByName.find((Name.rsplit("_agpr").first + "_gfx9").str()); Later != ByName.end())
          Pseudo = Later->second;
    return Table;
  }();
  return Table;
}

// Picks a register of a class that no other operand has: a VGPR if it can, else an AGPR, else an SGPR.
MCRegister pickRegister(const MCRegisterClass &Class, int &NextVector, int &NextScalar) {
  const int MaskWidth = GPU->checkFeatures("+wavefrontsize32") ? 1 : 2;
  for (StringRef File : {"VGPR", "AGPR", "SGPR"}) {
    int &Next = File == "SGPR" ? NextScalar : NextVector;
    const std::string Wanted = (File + Twine(Next)).str();
    MCRegister Best;
    int BestWidth = 0;
    for (MCRegister Register : Class) {
      StringRef Name = Registers->getName(Register);
      if (Name.split('_').first != Wanted || Name.ends_with("HI16"))
        continue;
      // A class of lane masks has both widths.
      if (int Width = Name.count(File); !Best || Width == MaskWidth)
        Best = Register, BestWidth = Width;
    }
    if (Best) {
      Next += (BestWidth + 3) / 4 * 4;
      return Best;
    }
  }
  return Class.getRegister(0);
}

std::string identify(const MCInst &Inst) { return (Opcodes->getName(Inst.getOpcode()) + "\t" + print(Inst)).str(); }

// Fields: opcode, text, pseudo opcode, registers written, registers read, flags, target-specific flags, latency, first constant.
// A register that no operand names starts with "+".
std::string describe(const MCInst &Inst) {
  auto Found = pseudoOfReal().find(Inst.getOpcode());
  const unsigned Pseudo = Found == pseudoOfReal().end() ? Inst.getOpcode() : Found->second;
  const MCInstrDesc &Real = Opcodes->get(Inst.getOpcode()), &Desc = Opcodes->get(Pseudo);
  std::string Writes, Reads, Flags;
  auto add = [](std::string &List, const Twine &Word) { List += (Word + " ").str(); };
  for (unsigned I = 0; I < Inst.getNumOperands(); I++)
    if (const MCOperand &Operand = Inst.getOperand(I); Operand.isReg() && Operand.getReg())
      add(I < Real.getNumDefs() ? Writes : Reads, Registers->getName(Operand.getReg()));
  for (MCRegister Register : Desc.implicit_defs())
    add(Writes, Twine("+") + Registers->getName(Register));
  for (MCRegister Register : Desc.implicit_uses())
    add(Reads, Twine("+") + Registers->getName(Register));
  for (auto [Name, Holds] : std::initializer_list<std::pair<const char *, bool>>{
           {"load", Desc.mayLoad()}, {"store", Desc.mayStore()}, {"branch", Desc.isBranch()}, {"call", Desc.isCall()},
           {"conditional", Desc.isConditionalBranch()}, {"compare", Desc.isCompare()}, {"dgemm", AMDGPU::getMAIIsDGEMM(Pseudo)},
           {"xdl", AMDGPU::getMAIIsGFX940XDL(Pseudo) || AMDGPU::getWMMAIsXDL(Pseudo)}})
    if (Holds)
      add(Flags, Name);
  auto Constant = find_if(Inst, [](const MCOperand &Operand) { return Operand.isImm(); });
  int Latency = 0;
  if (const MCSchedModel &Model = GPU->getSchedModel(); Model.hasInstrSchedModel())
    if (const MCSchedClassDesc *Class = Model.getSchedClassDesc(Desc.getSchedClass()); Class->isValid() && !Class->isVariant())
      Latency = MCSchedModel::computeInstrLatency(*GPU, *Class);
  return (identify(Inst) + "\t" + Opcodes->getName(Pseudo) + "\t" + Writes + "\t" + Reads + "\t" + Flags + "\t" +
          Twine::utohexstr(Desc.TSFlags | Real.TSFlags) + "\t" + Twine(Latency) + "\t" + Twine(Constant == Inst.end() ? 0 : Constant->getImm())).str();
}

void printSamples() {
  for (unsigned Opcode = 0; Opcode < Opcodes->getNumOpcodes(); Opcode++) {
    const MCInstrDesc &Desc = Opcodes->get(Opcode);
    MCInst Inst;
    Inst.setOpcode(Opcode);
    const char *Mnemonic = Printer->getMnemonic(Inst).first;
    if (Desc.isPseudo() || !Mnemonic)
      continue;
    int NextVector = 4, NextScalar = 4;
    for (unsigned I = 0; I < Desc.getNumOperands(); I++) {
      int Class = Opcodes->getOpRegClassID(Desc.operands()[I], GPU->getHwMode(MCSubtargetInfo::HwMode_RegInfo));
      if (int Tied = Desc.getOperandConstraint(I, MCOI::TIED_TO); Tied >= 0)
        Inst.addOperand(MCOperand(Inst.getOperand(Tied)));
      else if (Class >= 0)
        Inst.addOperand(MCOperand::createReg(pickRegister(Registers->getRegClass(Class), NextVector, NextScalar)));
      else
        Inst.addOperand(MCOperand::createImm(0));
    }
    outs() << describe(Inst) << '\n';
  }
}

struct Listener : MCStreamer {
  std::function<void(const MCInst &)> Heard;
  explicit Listener(MCContext &Context) : MCStreamer(Context) {}
  void emitInstruction(const MCInst &Inst, const MCSubtargetInfo &) override { Heard(Inst); }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}
};

void assemble(bool WithFacts) {
  auto Input = std::move(*MemoryBuffer::getSTDIN());
  std::vector<std::string> Answers(Input->getBuffer().count('\n'));
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(std::move(Input), SMLoc());
  Sources.setDiagHandler([](const SMDiagnostic &Complaint, void *Answers) {
    auto &List = *static_cast<std::vector<std::string> *>(Answers);
    if (size_t Line = Complaint.getLineNo() - 1; Complaint.getKind() == SourceMgr::DK_Error && Line < List.size() && List[Line][0] != '!')
      List[Line] = "!" + Complaint.getMessage().split('\n').first.str();
  }, &Answers);

  MCContext Context(TheTriple, Syntax, Registers, GPU, &Sources);
  Context.setObjectFileInfo(TheTarget->createMCObjectFileInfo(Context, false));
  Listener Streamer(Context);
  TheTarget->createNullTargetStreamer(Streamer);
  Streamer.Heard = [&](const MCInst &Inst) {
    Answers[Sources.FindLineNumber(Inst.getLoc()) - 1] = WithFacts ? describe(Inst) : identify(Inst);
  };
  MCAsmParser *Parser = createMCAsmParser(Sources, Context, Streamer, *Syntax);
  Parser->setTargetParser(*TheTarget->createMCAsmParser(*GPU, *Parser, *Opcodes, Options));
  Parser->Run(false, true);
  for (const std::string &Answer : Answers)
    outs() << (Answer.empty() ? "!no instruction" : Answer) << '\n';
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 4) {
    errs() << "usage: helper CPU FEATURES samples|facts|opcodes\n";
    return 2;
  }
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  std::string Error;
  TheTarget = TargetRegistry::lookupTarget(TheTriple, Error);
  Registers = TheTarget->createMCRegInfo(TheTriple);
  Opcodes = TheTarget->createMCInstrInfo();
  Syntax = TheTarget->createMCAsmInfo(*Registers, TheTriple, Options);
  GPU = TheTarget->createMCSubtargetInfo(TheTriple, argv[1], argv[2]);
  Printer = TheTarget->createMCInstPrinter(TheTriple, 0, *Syntax, *Opcodes, *Registers);

  if (StringRef Command = argv[3]; Command == "samples")
    printSamples();
  else
    assemble(Command == "facts");
}
