package sdk

// TopicOfRule serves callers that still set [Finding.Rule].
var TopicOfRule func(rule string) Topic
