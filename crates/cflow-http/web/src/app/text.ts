import { dictionary } from "@/i18n/locale";

export const t = dictionary({
  sections: ["Sections", "主导航"],
  runWaits: ["A run waits for you", "有运行等待你处理"],
  otherLanguage: ["中文", "English"],
  toggleTheme: ["Switch between light and dark", "切换浅色与深色"],
  reload: ["Refresh", "刷新"],
  lockedTitle: ["Open the link that cflow printed", "请打开 cflow 输出的链接"],
  lockedBody: [
    "Each launch of `cflow-cli serve` prints a link with a new key, which keeps other sites and other users out. Copy it from the terminal.",
    "`cflow-cli serve` 每次启动都会输出带有新密钥的链接，以防其他网站和用户访问。请从终端复制该链接。",
  ],
  crashed: ["This page could not be shown", "无法显示此页面"],
});
