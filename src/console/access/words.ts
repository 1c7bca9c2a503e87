import { defineWords } from "../shared/language.js";

export const words = defineWords({
  about: ["A user has roles, and a role has permissions.", "用户拥有角色，角色拥有权限。"],
  users: ["Users", "用户"],
  roles: ["Roles", "角色"],
  role: ["Role", "角色"],
  permissions: ["Permissions", "权限"],
  refusals: ["Refused callers", "被拒绝的调用方"],
  search: ["Search", "搜索"],
  needsAdmin: ["Log in as the administrator to manage users", "请以管理员身份登录后管理用户"],
  needsAdminHint: [
    "This needs a login even while login is off. A node has an administrator once it was started with MUSTER_ADMIN_PASSWORD, or with login.",
    "即使未开启登录，管理用户也需要登录。节点以 MUSTER_ADMIN_PASSWORD 启动或开启登录后，才会有管理员。",
  ],
  newUser: ["New user", "新建用户"],
  deleteUserAsk: ["Its logins and SDK connections end at once.", "该用户的登录和 SDK 连接会立即失效。"],
  giveRole: ["Give a role", "分配角色"],
  newRole: ["New role", "新建角色"],
  roleHint: ["Choose one, or type a new name to create it.", "选择已有角色，或输入新名称以创建角色。"],
  takeRole: ["Take the role away", "解除角色"],
  takeRoleAsk: [
    (role: string, user: string) => `${user} loses what ${role} allows, and its SDKs have to reconnect.`,
    (role, user) => `${user} 将失去 ${role} 的权限，其 SDK 需要重新连接。`,
  ],
  deleteRoleAsk: [
    "Every user loses this role, and its permissions are deleted.",
    "所有用户都将失去此角色，其权限也会被删除。",
  ],
  everything: ["Everything", "全部权限"],
  grant: ["Add a permission", "添加权限"],
  revokeAsk: [
    "The users of this role lose it at once, and their SDKs have to reconnect.",
    "此角色的用户会立即失去该权限，其 SDK 需要重新连接。",
  ],
  resource: ["Resource", "资源"],
  kind: ["Kind", "类型"],
  both: ["Services and configs", "服务和配置"],
  patternHint: [
    "In the namespace, the group and the name, * stands for any text.",
    "命名空间、分组和名称中的 * 表示任意文本。",
  ],
  may: ["May", "权限"],
  r: ["Read", "只读"],
  w: ["Write", "只写"],
  rw: ["Read and write", "读写"],
  noPermissions: ["No permissions yet", "还没有任何权限"],
  noPermissionsHint: [
    "Create a user and give it a role. Then the role can be given permissions.",
    "请先创建用户并分配角色，再为角色添加权限。",
  ],
  reason: ["Latest reason", "最近的原因"],
  times: ["Times", "次数"],
  noRefusals: ["Nobody was refused", "没有被拒绝的调用方"],
  noRefusalsHint: [
    "With --auth report, those that would have been refused are listed too.",
    "使用 --auth report 时，本应被拒绝的调用方也会列在这里。",
  ],
});
