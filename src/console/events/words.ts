import type { RemovalReason } from "../../model/client.js";
import { defineWords } from "../shared/language.js";

export const words = defineWords({
  event: ["Event", "事件"],
  subject: ["Instance or client", "实例或客户端"],
  why: ["Why", "原因"],
  register: ["Registered", "注册"],
  deregister: ["Left", "移除"],
  healthy: ["Healthy again", "恢复健康"],
  unhealthy: ["Became unhealthy", "变为不健康"],
  subscribe: ["Subscribed", "订阅"],
  unsubscribe: ["Unsubscribed", "取消订阅"],
  "push-failed": ["Push failed", "推送失败"],
  connection: ["Over an SDK's connection", "通过 SDK 连接注册"],
  heartbeat: ["Over HTTP, kept by heartbeats", "通过 HTTP 注册，由心跳维持"],
  persistent: ["As a persistent instance", "注册为持久实例"],
  beatsStopped: ["Its heartbeats stopped", "心跳中断"],
  beatsResumed: ["Its heartbeats came back", "心跳恢复"],
  checked: ["By its health check, or set by an operator", "由健康检查判定，或由运维人员设置"],
  reported: ["Reported by the provider", "由提供者上报"],
  stillListed: ["Another registration still lists this address.", "此地址仍由另一个注册保留。"],
  ownerVanished: [
    "The node that served it was out of reach, or had restarted.",
    "为它服务的节点失联或已重启。",
  ],
  attempts: [
    (count: number) => `No acknowledgement after ${count} attempts`,
    (count) => `尝试 ${count} 次后仍未收到确认`,
  ],
  noEvents: ["Nothing is recorded", "没有记录"],
  noEventsHint: [
    "Nothing that matches happened in the time that the nodes remember.",
    "在节点保留记录的时间范围内，没有符合条件的事件。",
  ],
  lookFurther: [
    "Nothing matches in this stretch of the records. There are older ones.",
    "这一段记录中没有匹配的事件，可以继续查看更早的记录。",
  ],
  older: ["Older", "更早"],
  newest: ["Newest", "最新"],
  unanswered: [
    (nodes: string) => `The records of ${nodes} are missing, as it did not answer.`,
    (nodes) => `${nodes} 没有响应，其记录未包含在内。`,
  ],
  auditAbout: ["Who asked for which change, and how it ended.", "记录谁请求了哪些变更，以及结果如何。"],
  noAuditHint: [
    "Changes are recorded while --audit is on, which it is by default only with login.",
    "只有开启 --audit 时才会记录变更，它仅在开启登录时默认启用。",
  ],
  operation: ["Operation", "操作"],
  on: ["On", "对象"],
  outcome: ["Outcome", "结果"],
  ok: ["Done", "成功"],
  denied: ["Denied", "无权限"],
  service: ["Service", "服务名"],
  period: ["Period", "时间范围"],
  anyTime: ["Any time", "不限时间"],
  lastHour: ["Last hour", "最近一小时"],
  lastDay: ["Last 24 hours", "最近 24 小时"],
  lastWeek: ["Last 7 days", "最近 7 天"],
});

export const removals = defineWords<Record<RemovalReason, string>>({
  deregistered: ["It was deregistered.", "被主动注销。"],
  replaced: ["Its provider registered another in its place.", "提供者注册了另一个实例来替代它。"],
  disconnected: ["Its provider closed the connection.", "提供者关闭了连接。"],
  silent: ["Its connection or its heartbeats went quiet.", "连接或心跳长时间没有响应。"],
  superseded: ["Another client now speaks for this address.", "此地址已由另一个客户端接管。"],
  "grace-ended": ["It did not come back within the grace period.", "未在宽限期内重新连接。"],
  repaired: ["A node had missed its removal, and caught up.", "某个节点曾遗漏它的移除，现已同步。"],
  evicted: ["An administrator disconnected its client.", "管理员断开了它的客户端。"],
});
