import { dictionary } from "@/i18n/locale";

export const t = dictionary({
  canvas: ["Canvas", "画布"],
  tools: ["Canvas tools", "画布工具"],
  add: ["Add: {step}", "添加：{step}"],
  undo: ["Undo", "撤销"],
  redo: ["Redo", "重做"],
  arrange: ["Arrange", "自动排列"],
  zoomIn: ["Zoom in", "放大"],
  zoomOut: ["Zoom out", "缩小"],
  fit: ["Show everything", "显示全部"],
  minimap: ["Minimap", "小地图"],
  view: ["View", "视图"],
  handle: ["Connection point", "连接点"],
  keys: [
    "Enter selects, the arrow keys move, Delete removes and Escape lets go.",
    "回车选中，方向键移动，Delete 删除，Esc 取消选择。",
  ],
  moved: ["Moved to {x}, {y}", "已移动到 {x}, {y}"],
  problems: ["Problems: {count}", "问题：{count}"],
  gated: ["Under the gate", "受门禁约束"],
  repeated: ["Once for each item", "逐项执行"],
});
