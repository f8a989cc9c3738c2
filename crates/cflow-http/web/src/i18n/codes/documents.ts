/** Reading documents. */
export const documents = {
  UNSUPPORTED_FORMAT: ["cflow 无法读取这种扩展名的文件。", "将其转换为 PDF、Office 或文本格式。"],
  FORMAT_MISMATCH: ["文件内容与其扩展名不符。", "改用正确的扩展名，或重新导出。"],
  PATH_OUTSIDE_WORKSPACE: ["该文档不在工作区内。", "将其复制到项目文件夹中。"],
  NOT_REGULAR_FILE: ["该文档是链接、位于链接之下，或不是普通文件。", "改用文件本身。"],
  ENOENT: ["找不到该文档，或文件夹、通配符下没有文档。", "检查路径。"],
  FILE_TOO_LARGE: ["文档大于 50 MiB。", "将其拆分为较小的文件。"],
  FILE_CHANGED: ["文档在读取期间发生了变化。", "等它写入完毕后重试。"],
  INVALID_ENCODING: ["文本文件的编码与指定或检测到的不符。", "指定正确的编码，或另存为 UTF-8。"],
  ENCRYPTED: ["文档需要密码。", "另存一份不带密码的副本。"],
  NO_TEXT_LAYER: ["文档为空、是扫描件，或其文字无法读取。", "先对其进行文字识别（OCR）。"],
  DOCUMENT_LIMIT: [
    "文件过多，或文档的部件、单元格、页数过多，或含有自定义实体。",
    "减少文件数量，或拆分文档。",
  ],
  OUTPUT_LIMIT: ["单个或全部文档的文字超过 16 MiB。", "分批读取，或限制每个文档的字符数。"],
  PARSE_TIMEOUT: ["未能在 60 秒内读完文档。", "将其拆分为较小的文件。"],
  PARSE_FAILED: ["文档已损坏或不完整。", "重新导出或获取该文档。"],
  WORKER_EXIT: ["解析文档的进程无法启动或意外退出。", "重试；若仍失败，请重新导出该文档。"],
  ALL_FILES_FAILED: ["所有文件都未能读取。", "查看各文件未读取的原因。"],
  SOME_FILES_FAILED: ["此步骤要求读取全部文件，但有文件未能读取。", "修复这些文件，或取消该要求。"],
  PARTIAL_EXTRACTION: ["只读取了部分文件。", "查看未读取的文件，确认结果是否仍然可用。"],
} as const;
