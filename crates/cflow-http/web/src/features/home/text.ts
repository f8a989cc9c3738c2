import { dictionary } from "@/i18n/locale";

export const t = dictionary({
  title: ["What would you like to get done?", "你想完成什么？"],
  lead: [
    "Describe it in your own words. You get a flow to review, test and publish before it does any work.",
    "用你自己的话描述即可。你会得到一个流程，先审阅、测试、发布，再让它开始工作。",
  ],
  goal: ["Your goal", "你的目标"],
  goalExample: [
    "For example: read the invoices in this folder, total them by supplier, and ask me before writing the report.",
    "例如：读取此文件夹中的发票，按供应商汇总，并在写报告前征求我的同意。",
  ],
  propose: ["Draft a flow", "生成流程"],
  needsAgent: [
    "Drafting this flow takes an agent. Choose one above, or set one up in Settings.",
    "生成此流程需要智能体。请在上方选择一个，或在“设置”中配置。",
  ],
  example: ["Try Hello World", "试用 Hello World"],
  blank: ["Start from blank", "从空白开始"],
  import: ["Import a flow file", "导入流程文件"],
  untitled: ["Untitled flow", "未命名流程"],
  yourFlows: ["Your flows", "你的流程"],
  search: ["Search flows", "搜索流程"],
  noMatch: ["No flow matches.", "没有匹配的流程。"],
  draft: ["Draft", "草稿"],
  steps: ["Steps: {count}", "{count} 个步骤"],
  openAsDraft: ["Open as a draft", "作为草稿打开"],
  delete: ["Delete {name}", "删除 {name}"],
  deleteDraft: [
    "The draft is deleted. Its published versions and its runs stay.",
    "草稿将被删除，已发布的版本和运行记录会保留。",
  ],
  deletePublished: ["Every published version of it is deleted.", "其所有已发布版本都将被删除。"],
  idTaken: [
    "There is already a draft with the id {id}. It stays as it is, so this one needs another.",
    "已存在标识为 {id} 的草稿。它将保持不变，因此请为导入的流程另选标识。",
  ],
  needsFiles: [
    "{name} takes tasks or flows from other files. Choose each, and it is copied into the draft. A flow may then ask for more.",
    "{name} 的任务或子流程来自其他文件。请逐一选择，其内容将复制到草稿中。所选的流程可能还需要更多文件。",
  ],
  drafted: ["“{name}” is drafted, and waits under Flows.", "“{name}”已生成，可在“流程”中查看。"],
  chooseFile: ["Choose the file", "选择文件"],
  importNow: ["Import", "导入"],
});
