import { counted, defineWords } from "../shared/language.js";

export const words = defineWords({
  tagline: ["Service registry and configuration", "服务注册与配置中心"],
  server: ["Server", "服务器"],
  menu: ["Menu", "菜单"],
  skip: ["Skip to the content", "跳到正文"],
  otherLanguage: ["中文", "English"],
  dark: ["Use the dark theme", "切换到深色主题"],
  light: ["Use the light theme", "切换到浅色主题"],
  loginOff: ["Login is off", "未开启登录"],
  loginOffHint: [
    "Whoever reaches this server may read and change everything.",
    "任何能访问此服务器的人都可以读取和修改全部内容。",
  ],
  logOut: ["Log out", "退出登录"],
  logOutAsk: [
    (count: number) => `Logging out discards your ${counted(count, "unpublished draft")}.`,
    (count) => `你有 ${count} 份未发布的草稿，退出后将被丢弃。`,
  ],
  wrongPassword: ["Unknown user or wrong password.", "用户不存在或密码错误。"],
  firstLogin: [
    "The administrator is nacos. Its first password is MUSTER_ADMIN_PASSWORD, or is in the file admin-password in the data directory.",
    "管理员账号为 nacos，初始密码是 MUSTER_ADMIN_PASSWORD 的值，或保存在数据目录的 admin-password 文件中。",
  ],
  ended: ["Your login has ended", "登录已失效"],
  endedHint: [
    "Log in again to go on. What you typed is still here.",
    "重新登录即可继续，已输入的内容不会丢失。",
  ],
  noPage: ["There is no such page", "页面不存在"],
  home: ["Go to the start", "返回首页"],
  broken: ["This page could not be shown", "页面无法显示"],
  brokenHint: [
    "If the server was upgraded, loading the console again will help. Drafts are kept.",
    "如果服务器刚刚升级，请重新加载控制台。草稿不会丢失。",
  ],
  reload: ["Load again", "重新加载"],
});
